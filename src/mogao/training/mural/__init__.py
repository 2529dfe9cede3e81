"""The objective of the shipped weights: copy a draft of a mural, then satisfy a critic who knows real ones."""
