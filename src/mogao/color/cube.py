"""Lookup tables as .cube files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mogao.errors import MogaoError
from mogao.storage import PathLike

DECIMALS = 6
MAX_SIZE = 129


def write_cube(path: PathLike, table: np.ndarray, notes: Mapping[str, str]) -> None:
    """`notes` become comments, one line each."""
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"# {name}: {note}\n" for name, note in notes.items())
        file.write(f"LUT_3D_SIZE {len(table)}\n")
        np.savetxt(file, table.transpose(2, 1, 0, 3).reshape(-1, 3), fmt=f"%.{DECIMALS}f")  # Red runs fastest.


def read_cube(path: PathLike) -> tuple[np.ndarray, dict[str, str]]:
    """The table and the notes."""
    try:
        if Path(path).stat().st_size > 64 * MAX_SIZE**3:
            raise ValueError(f"it is too large for a table of at most {MAX_SIZE} points a side")
        return _parse(Path(path).read_text(encoding="utf-8-sig", errors="replace").splitlines())
    except OSError as error:
        raise MogaoError(f"cannot read {path}: {error.strerror or error}") from error
    except ValueError as error:
        raise MogaoError(f"cannot read {path} as a .cube table: {error}") from error


def _parse(lines: list[str]) -> tuple[np.ndarray, dict[str, str]]:
    notes, keywords, rows = {}, {}, []
    for line in filter(None, map(str.strip, lines)):
        if line[0] == "#":
            name, _, note = line[1:].partition(":")
            notes[name.strip()] = note.strip()
        elif line[0].isalpha():
            keyword, *values = line.partition("#")[0].split()
            keywords[keyword.upper()] = values
        else:
            rows.append(line)
    if "LUT_1D_SIZE" in keywords:
        raise ValueError("it holds a one-dimensional table, and only three-dimensional ones are read")
    stated = "".join(keywords.get("LUT_3D_SIZE", []))
    if not stated.isdecimal() or not 2 <= (size := int(stated)) <= MAX_SIZE:
        raise ValueError(f"it needs a LUT_3D_SIZE from 2 to {MAX_SIZE}")
    for keyword, usual in ("DOMAIN_MIN", [0, 0, 0]), ("DOMAIN_MAX", [1, 1, 1]), ("LUT_3D_INPUT_RANGE", [0, 1]):
        if [float(value) for value in keywords.get(keyword, usual)] != usual:
            raise ValueError("its input does not run from 0 to 1")
    if len(rows) != size**3:
        raise ValueError(f"it has {len(rows):,} rows of {size**3:,}")
    table = np.loadtxt(rows, ndmin=2, usecols=(0, 1, 2))
    if not np.isfinite(table).all():
        raise ValueError("some of its numbers are not finite")
    return table.reshape(size, size, size, 3).transpose(2, 1, 0, 3), notes
