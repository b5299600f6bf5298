"""From a reader's parses to weighted readings of a story, with cross-checks and a question for the user."""
