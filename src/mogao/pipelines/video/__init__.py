"""Painting video so that the paint holds still."""
