"""What a style is: the analysis of a picture, the catalogue, style files and blends."""
