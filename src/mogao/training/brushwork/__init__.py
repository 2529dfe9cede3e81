"""The shipped weights' last stages, which learn marks from real pictures."""
