"""The typed values that every other package exchanges."""
