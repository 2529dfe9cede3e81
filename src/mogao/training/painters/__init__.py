"""StyMam's objectives, and learning a style from a user's pictures."""
