"""For conservators: previews of how a wall may have looked, and their reports."""
