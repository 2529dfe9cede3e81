"""Video files, through PyAV, which the extra `video` installs."""
