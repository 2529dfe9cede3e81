"""One module for each command. Each defines `command`, and imports PyTorch only inside it."""
