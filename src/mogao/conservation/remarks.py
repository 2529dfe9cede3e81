"""What a conservator adds to a record in their own words."""

from mogao.errors import MogaoError

_LIMITS = {"author": 200, "note": 2000}  # characters; the whole record has to fit in a JPEG's metadata


def remarks(author: str | None = None, note: str | None = None) -> dict[str, str]:
    """Those that are given, as facts for `provenance.record`."""
    given = {name: text for name, text in (("author", author), ("note", note)) if text not in (None, "")}
    for name, text in given.items():
        if not isinstance(text, str):
            raise MogaoError(f"the {name} must be text, not {type(text).__name__}")
        if len(text) > _LIMITS[name]:
            raise MogaoError(f"the {name} has {len(text):,} characters, which is over the limit of {_LIMITS[name]:,}")
    return {name: str(text) for name, text in given.items()}
