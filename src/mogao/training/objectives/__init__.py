"""What a network can be trained to do: one module for each objective, and the losses that they use."""
