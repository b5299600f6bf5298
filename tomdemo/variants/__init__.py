"""Variants of a scenario: a changed event, another question, or another theme."""
