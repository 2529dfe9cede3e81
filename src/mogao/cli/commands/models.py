"""`mogao models`."""

from mogao.models.catalog import MODELS, SHIPPED


def command() -> None:
    """List the shipped weights, whose names --model and --start take."""
    width = max(map(len, MODELS))
    for name, description in MODELS.items():
        print(f"{name:<{width}}  {SHIPPED.with_stem(name).stat().st_size / 1e6:4.1f} MB  {description}")
