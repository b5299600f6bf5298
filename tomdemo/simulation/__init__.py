"""Random households, searches and multi-agent scenes, and their text."""
