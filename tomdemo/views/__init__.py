"""Pure functions from records to view models, tables and text."""
