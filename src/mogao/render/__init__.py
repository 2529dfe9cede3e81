"""From a network's drawing and a style's materials to pixels."""
