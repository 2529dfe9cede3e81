"""Who or what a picture is of, for `ground` and `halo`."""
