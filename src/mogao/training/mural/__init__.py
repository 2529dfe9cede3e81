"""The objective of the shipped weights: copy a draft of a mural."""
