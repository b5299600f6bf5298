"""Frames and narrations to a timeline of events, and their fusion."""
