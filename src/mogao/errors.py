"""The one exception that Mogao raises for a mistake in what it was given."""


class MogaoError(ValueError):
    """Bad input or settings. The message is one line that names the cause."""
