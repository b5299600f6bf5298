"""Fit and measure the probabilities of readings, on the stories in `assets/heldout-stories/`."""
