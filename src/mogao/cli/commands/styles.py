"""`mogao styles`."""

from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE


def command() -> None:
    """List the built-in styles."""
    width = max(map(len, BUILT_IN))
    for name, description in BUILT_IN.items():
        print(f"{name:<{width}}  {description}{' (default)' if name == DEFAULT_STYLE else ''}")
