"""From pixels and a style to painted pixels."""
