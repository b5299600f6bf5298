"""Saved runs and their media."""
