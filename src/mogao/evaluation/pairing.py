"""Which photo, style picture and output are scored together."""

import warnings
from collections.abc import Callable, Sequence
from itertools import cycle, product
from pathlib import Path

from mogao.errors import MogaoError
from mogao.evaluation.samples import open_folder
from mogao.media.folders import spread
from mogao.media.formats import same_shape
from mogao.media.pictures import Picture
from mogao.storage import PathLike

Pair = dict[str, Picture]
"""Those of the "content", the "style" and the "output" that are files, and that are known."""


def find_pairs(
    content: PathLike | None, styles: Sequence[Picture], outputs: PathLike | None, most: int | None, all_pairs: bool
) -> list[Pair]:
    """At most `most` pairs, evenly spaced."""
    if content is None:
        if outputs is None or all_pairs:
            wanted = "to pair with every style" if all_pairs else "to paint, a folder of outputs to score, or both"
            raise MogaoError(f"name a folder of content {wanted}")
        pairs = [{"output": output} for output in open_folder(outputs)]
    else:
        photos = open_folder(content)
        if all_pairs:
            pairs = [{"content": photo, "style": style} for photo, style in product(photos, styles)]
        elif outputs is None:
            pairs = [{"content": a, "style": b} for a, b in zip(spread(photos, most), cycle(spread(styles, most)))]
        elif len(styles) == len(photos):
            pairs = [{"content": photo, "style": style} for photo, style in zip(photos, styles, strict=True)]
        else:
            pairs = [{"content": photo} for photo in photos]
        if outputs is not None:
            results = open_folder(outputs)
            if len(results) != len(pairs):
                raise MogaoError(_mismatch(content, outputs, len(photos), len(styles), len(results), all_pairs))
            _add_outputs(pairs, results, all_pairs)
    if len(pairs) < 2:
        raise MogaoError(f"FID needs at least 2 pictures, and {outputs or content} has 1")
    if most and most > len(pairs):
        grid = content is not None and outputs is None and not all_pairs and len(styles) > 1
        advice = f"; --all-pairs paints every photo in every style, which makes {len(pairs) * len(styles)}" * grid
        warnings.warn(f"scoring {len(pairs)} pairs, since there are not {most}{advice}", stacklevel=3)
    return spread(pairs, most)


def _mismatch(content: PathLike, outputs: PathLike, photos: int, styles: int, results: int, all_pairs: bool) -> str:
    if all_pairs:
        return f"{photos} photos in {styles} styles make {photos * styles} pairs, and {outputs} has {results} pictures"
    advice = "add --all-pairs" if results == photos * styles else "leave out the content to score the outputs unpaired"
    return f"{content} has {photos} pictures and {outputs} has {results}, so they cannot be paired; {advice}"


def _add_outputs(pairs: list[Pair], outputs: list[Picture], all_pairs: bool) -> None:
    """By name if the names settle it, since `cat` sorts before `cat_big`, but `cat_out` after `cat_big_out`."""
    photo_in = _longest_start({_stem(pair["content"]) for pair in pairs})
    style_in = _longest_start({_stem(pair["style"])[::-1] for pair in pairs if all_pairs})
    named = {(photo_in(_stem(output)), style_in(_stem(output)[::-1])[::-1]): output for output in outputs}
    names = [(_stem(pair["content"]), _stem(pair["style"]) if all_pairs else "") for pair in pairs]
    ordered = [named[name] for name in names] if sorted(names) == sorted(named) else outputs
    for pair, output in zip(pairs, ordered, strict=True):
        pair["output"] = output
    if odd := [pair["output"] for pair in pairs if not same_shape(pair["content"].size, pair["output"].size)]:
        warnings.warn(
            f"{len(odd)} outputs, such as {odd[0].name}, differ in shape from their photos; "
            "their central squares are compared",
            stacklevel=4,
        )


def _longest_start(starts: set[str]) -> Callable[[str], str]:
    return lambda name: next((name[:end] for end in range(len(name), 0, -1) if name[:end] in starts), "")


def _stem(picture: Picture) -> str:
    return Path(picture.name).stem
