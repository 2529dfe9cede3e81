"""Recolouring for conservation: a smooth, one-to-one function of colour alone."""
