"""Colour maths and colour transport."""
