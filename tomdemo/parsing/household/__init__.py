"""The grammar for household searches, in the style of MMToM-QA."""
