"""Case texts for the command tests."""

NARRATION = "0:02 C opens the fridge\n0:05 C takes the milk\nWhat is C's goal? (a) make tea (b) wash a cup"
DECLINED_STORY = "Ines hides a coin. Where is it? (a) the jar (b) the tin"
