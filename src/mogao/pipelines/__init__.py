"""Whole jobs: pictures in memory, files, folders, video and export."""
