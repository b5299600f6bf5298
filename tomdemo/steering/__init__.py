"""Analysis of a video model's attention heads."""
