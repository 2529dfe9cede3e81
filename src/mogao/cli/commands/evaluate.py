"""`mogao evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mogao.cli.console import progress
from mogao.cli.options import Device, Model, Networks

StyleDir = Annotated[Path, typer.Option(metavar="DIR", help="The style pictures, which are also FID's real set.")]
PhotoDir = Annotated[Path | None, typer.Option(metavar="DIR", help="The photos. Without them, outputs are unpaired.")]
Outputs = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Any tool's results, one for each pair, in place of a model's.")
]
PaintAs = Annotated[
    str | None, typer.Option(metavar="STYLE", help="Paint every photo in this one style, and not pair by pair.")
]
SquareSide = Annotated[int, typer.Option(metavar="PIXELS", help="The side of the squares that are scored.")]
MostPairs = Annotated[int | None, typer.Option(metavar="N", help="Score at most this many, evenly spaced.")]
AllPairs = Annotated[bool, typer.Option("--all-pairs", help="Pair every photo with every style picture.")]
CropSeed = Annotated[int, typer.Option(metavar="N", help="Chooses the crops of the real set.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report with pictures and charts.")]
FidNetwork = Annotated[
    str, typer.Option(metavar="NAME", help="inception_v3, or from --networks, pt_inception or art_inception.")
]
LpipsNetwork = Annotated[str, typer.Option(metavar="NAME", help="vgg16, or from --networks, alexnet.")]
CfsdNetwork = Annotated[str, typer.Option(metavar="NAME", help="vgg16 or vgg19, for CFSD and the Gram loss.")]
Fast = Annotated[bool, typer.Option("--fast", help="Score in bfloat16, where the hardware has it.")]


def command(
    style: StyleDir,
    content: PhotoDir = None,
    outputs: Outputs = None,
    model: Model = None,
    paint_as: PaintAs = None,
    size: SquareSide = 256,
    pairs: MostPairs = None,
    all_pairs: AllPairs = False,
    seed: CropSeed = 0,
    as_json: Json = False,
    report: Report = None,
    networks: Networks = None,
    fid_network: FidNetwork = "inception_v3",
    lpips_network: LpipsNetwork = "vgg16",
    cfsd_network: CfsdNetwork = "vgg16",
    fast: Fast = False,
    device: Device = "cpu",
) -> None:
    """Score a model, or any tool's outputs: ArtFID, FID, KID, LPIPS, CFSD, SSIM and the Gram loss."""
    if report:
        from mogao.media.reports import report_path

        report_path(report)

    from mogao.evaluation.colors import shares
    from mogao.evaluation.report import ROUTES, save_report, score_lines
    from mogao.evaluation.scoring import evaluate

    with progress("Scoring") as advance:
        result = evaluate(
            content,
            style,
            outputs,
            model=model,
            paint_as=paint_as,
            size=size,
            pairs=pairs,
            all_pairs=all_pairs,
            seed=seed,
            networks=networks,
            fid_network=fid_network,
            lpips_network=lpips_network,
            cfsd_network=cfsd_network,
            fast=fast,
            device=device,
            progress=advance,
        )
    if as_json:
        print(json.dumps(result.record(), indent=2))
    else:
        for name, value in score_lines(result):
            print(f"{name:8}{value}")
        summary = "\n{outputs} outputs at {size} px, against {real} squares of {styles} pictures"
        print(summary.format(size=size, **result.samples))
        print(*(f"{key}: {name}" for key, name in result.networks.items()), sep="\n")
        for route, matrix in result.sensitivity.items():
            print(f"\n{ROUTES[route]}:\nbranch sensitivity", *(f"{x:.3f}" for x in shares(matrix).diagonal()))
    if report:
        save_report(result, report)
