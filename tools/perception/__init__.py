"""Rebuild the files in `models/perception/`, and fit the weights of the evidence from frames."""
