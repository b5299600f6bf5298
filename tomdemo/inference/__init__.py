"""The inference engine: scoring, redirection and the filter. It does not import torch."""
