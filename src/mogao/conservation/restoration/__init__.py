"""Finding and filling the losses of a wall."""
