"""The saved file, and how files of older formats are opened."""
