"""The `tomdemo` command."""
