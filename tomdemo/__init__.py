"""Theory-of-Mind cases, parsed, inferred and explained."""

RELEASE = "0.10.0"
