"""Development scripts, which are not in the wheel."""
