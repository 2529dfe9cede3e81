"""What the networks learn to draw: labels from pretrained teachers, and targets made by filters."""
