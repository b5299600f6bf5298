"""Post-training a language model on simulated searches."""
