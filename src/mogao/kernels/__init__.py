"""Numba kernels' vectors and threads, and devices."""
