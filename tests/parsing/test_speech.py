import pytest

from tomdemo.parsing.captions import Cue, format_cues
from tomdemo.parsing.narration import parse_narration_lines
from tomdemo.parsing.speech import narrate_speech
from tomdemo.perception.events import parse_event, parse_narration_events
from tomdemo.perception.fusion import fuse_events


def parse_speech(text):
    return parse_narration_events(parse_narration_lines(format_cues(narrate_speech([Cue(2, 6, text)]))))


@pytest.mark.parametrize(
    ("text", "expected_sentences", "expected_facts"),
    [
        ("I'm opening the fridge.", ["C opens the fridge"], ["Open(fridge)"]),
        ("Okay, um, now I take the milk", ["C takes the milk"], ["Holding(milk)"]),
        ("opening the cupboard now", ["C opens the cupboard"], ["Open(cupboard)"]),
        ("I\u2019ve just shut that drawer!", ["C closes the drawer"], ["Closed(drawer)"]),
        ("I pick my keys up.", ["C picks up the keys"], ["Holding(keys)"]),
        ("I'm getting the jam out of the fridge.", ["C takes the jam out of the fridge"], ["Holding(jam)"]),
        ("I take it out.", ["C takes it out"], None),
        ("I'm putting the milk back in the fridge.", ["C puts back the milk in the fridge"], ["In(milk, fridge)"]),
        ("I can see an egg and a pear on the table.", ["C sees an egg and a pear on the table"], None),
        ("I'm going to the sink.", ["C goes to the sink"], []),
        ("I open the box and take a pen.", ["C opens the box", "C takes a pen"], ["Open(box)", "Holding(pen)"]),
        ("I open the box to put the pen in the box.", ["C opens the box", 'C says "to put the pen in the box"'], None),
        ("I open the box but there's no pen.", ["C opens the box", 'C says "but there\'s no pen"'], ["Open(box)"]),
        ("I think it's here, so I open the box.", ['C says "I think it\'s here"', "C opens the box"], ["Open(box)"]),
        ("Okay. [Music] Um...", [], []),
    ],
)
def test_spoken_action_becomes_a_narration_line(text, expected_sentences, expected_facts):
    events = parse_speech(text)
    assert [event.sentence for event in events] == expected_sentences
    assert expected_facts in (None, [str(fact) for event in events for fact in event.facts])


@pytest.mark.parametrize(
    "text",
    [
        "I think the milk is in the fridge",
        "The milk is in the fridge",
        "I'm going to open the fridge and take the milk",
        "I'm thinking of opening the fridge",
        "I'm not opening the fridge",
        "I left my keys in the drawer",
        "I put the milk in the fridge yesterday",
        "This morning, I opened the fridge",
        "If I open the fridge, I see the milk in the door",
        "Opening the fridge is hard",
        "I'm taking a look in the fridge",
        "I'm looking for the milk",
        "I see that the milk is gone",
        "I'm getting hungry",
        "Open the fridge",
        "She is opening the fridge",
        "I put the milk in the fridge?",
    ],
)
def test_other_speech_is_quoted_and_yields_no_fact(text):
    (event,) = parse_speech(text)
    assert (event.sentence, event.facts) == (f'C says "{text}"', ())
    perceived = parse_event("C opens the fridge", "video").model_copy(update={"start": 0, "end": 9})
    assert len(fuse_events([event], [perceived]).events) == 2


def test_clauses_are_timed_within_their_utterance():
    assert [event.start for event in parse_speech("I open the fridge. I take the butter.")] == [2, 4.1]
