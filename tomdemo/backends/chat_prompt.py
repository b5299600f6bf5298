"""The prompt of every chat reader: the conventions of the event model, and few-shot examples."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from tomdemo.records.statements import MAX_BELIEF_ORDER, Line, LineRole

INSTRUCTIONS = f"""\
Translate each numbered line of a story into statements. A program tracks beliefs from them and answers the question, \
so do not answer it, and add no belief that you infer. Reply with one JSON object that maps every line number to a \
list of statements, in the order in which they happen.
A statement is a verb, a space and comma-separated names. P and Q are people, T a thing, L a place, container or \
holder, R a room and V a state.

Events, for story lines and for what happens in the question:
enter P, R: arrives or returns. Omit R unless rooms separate people
leave P: goes away
blind P: stays but stops perceiving (asleep, back turned)
watch P: perceives from now on (wakes, looks on)
spy P: perceives from now on, unknown to the others
saw P: perceived or learned of the preceding event
spied P: the same, unknown to the others
missed P: did not perceive the preceding event
in T, L: T is in L, and those present know it
hidden T, L: T is in L, which only the audience is told
put P, T, L: puts or moves T to L, or gives it to person L
take P, T, L: takes T and keeps it. Omit L if not told
look P, L: sees everything in L
see P, T, L: finds T in L
go P, L: heads for L, and has not seen inside
pass P, T: leaves a thing that P found, or walks past a place
want P, T: is said to want T
aim P, T, L: is said to want T to end up in L
ask P, Q, T: asks Q where T is
tell P, Q, T, L: tells Q that T is in L, truly or falsely
deny P, Q, T, L: tells Q that T is not in L
doubt P, Q: does not believe what Q says
trust P, Q: believes Q over other speakers
illiterate P: cannot read
deaf P: cannot hear
sightless P: cannot see
label L, T: the label, picture or packaging of L suggests T
clear L: L is transparent or open, or what is on it is in plain view
think P, T, L: is said to believe or remember so
unsure P, T: is said not to know where T is
state T, V: T is in state V, and those present know it
become T, V: T changes to state V, which those present perceive
other: affects the answer but fits no verb, so the program declines

Claims, for what each option asserts, true or not. "not " before one negates it:
thinks P, T, L: believes that T is in L
thought P, T, L: believed so at first, before learning more
seeks P, T, L: will look for T in L
expects P, Q, T, L: P thinks that Q thinks so, or will look there. For deeper nesting list up to {MAX_BELIEF_ORDER} \
people, outermost first
is T, L: really is there now
was T, L: was there at first
seems T, L: the label of L suggests T
knows P, T: knows where T is
wonders P, T: has no belief about where T is
credits P, Q, T: P thinks that Q knows where T is
wants P, T: T is P's goal
helps P, Q: is helping Q, or is honest
hinders P, Q: is hindering Q, or is lying
ignores P, Q: is indifferent to Q's goal
supposes P, Q, T, L: P thinks that Q wants T in L
stays P, Q, T: P thinks that Q wants T where Q put it
regards P, T, V: believes that T is in state V
acts P, T, V: will do what suits state V
stands T, V: really is in state V now

Conditions, for the question:
informed P, L: assumes that P knows what is in L
least: asks for the least likely option

Conventions:
- Use one name for each person, thing, place and state throughout: the story's words, lower case, at most 4, without \
articles or possessives. A person's name must appear word for word in the text. Resolve pronouns. An unnamed actor \
is someone, a whole audience everyone, the narrator i.
- Scenery, plans, reading a label and things that do not happen have no statements.
- People are present from the start unless their first event is enter, and perceive every event until leave or blind. \
Write each absence before the events that it hides, or missed after them.
- Contents are a T in a container L, whether in fact, on a label or in a belief.
- State the earlier value as well as the change. Actions and options use the same two values of V. If a state, time or \
price is reported in speech or in a nested belief, write it as L throughout, with in, put, tell and thinks.
- An option that predicts an action gets the belief that the action suits. Yes and no are a claim and its negation.
- A question usually has no statements. It has an event that it narrates ("When Bo returns"), but not a hypothetical \
look, and a claim that it assumes ("If Bo is helping"). With no options, it has one claim with ? for what is asked. \
If no claim fits what it asks, it has other."""


class Example(NamedTuple):
    """Each row is a sentence and its statements. `answer` is the letter of the correct option."""

    story: dict[str, list[str]]
    question: dict[str, list[str]]
    options: dict[str, list[str]]
    answer: str

    def list_rows(self) -> list[tuple[Line, list[str]]]:
        """Return each line, without statements, and its statements in the notation."""
        rows_by_role: dict[LineRole, dict[str, list[str]]] = {
            "story": self.story,
            "question": self.question,
            "option": self.options,
        }
        return [
            (Line(role=role, text=text), statements)
            for role, rows in rows_by_role.items()
            for text, statements in rows.items()
        ]


EXAMPLES = (
    Example(
        {
            "Rain drums on the shed where Noor and Emil work.": [],
            "Noor drops her twine in the crate and goes to lunch.": ["put noor, twine, crate", "leave noor"],
            "Emil takes it out and stuffs it in a flower pot.": ["put emil, twine, flower pot"],
            "He has no idea that she saw this from the lane.": ["spied noor"],
        },
        {"When Noor returns, where does Emil expect her to look?": ["enter noor"]},
        {
            "In the pot": ["expects emil, noor, twine, flower pot"],
            "In the crate": ["expects emil, noor, twine, crate"],
        },
        "b",
    ),
    Example(
        {
            "A jar marked SALT really holds beads.": ["label jar, salt", "hidden beads, jar"],
            "In comes Wim, who never learned to read.": ["enter wim", "illiterate wim"],
            "His aunt arrives, reads the word and unscrews the lid.": ["enter aunt", "look aunt, jar"],
        },
        {"Before that, did the aunt think it held salt?": []},
        {"Yes": ["thought aunt, salt, jar"], "No": ["not thought aunt, salt, jar"]},
        "a",
    ),
    Example(
        {
            "Oona sees that the kiln is hot, then dozes off.": ["state kiln, hot", "blind oona"],
            "A fuse blows and it goes cold.": ["become kiln, cold"],
            "She wakes, meaning to fire a vase.": ["watch oona"],
        },
        {"What does she do next?": []},
        {"Loads the vase": ["acts oona, kiln, hot"], "Reheats the kiln": ["acts oona, kiln, cold"]},
        "a",
    ),
    Example(
        {
            "Jude came for either the oars or the net.": [],
            "He finds the net in a locker, but moves on to the loft.": [
                "see jude, net, locker",
                "pass jude, net",
                "go jude, loft",
            ],
        },
        {"Which is he least likely to be after?": ["least"]},
        {"The oars": ["wants jude, oars"], "The net": ["wants jude, net"]},
        "b",
    ),
    Example(
        {
            '"Where is the stamp?" Ida asks Lev, who never misleads her.': ["ask ida, lev, stamp", "trust ida, lev"],
            '"In the desk," he says.': ["tell lev, ida, stamp, desk"],
            "A clerk tells her to try the safe.": ["tell clerk, ida, stamp, safe"],
        },
        {"Where will Ida look?": ["seeks ida, stamp, ?"]},
        {},
        "a",
    ),
)


def build_messages(lines: Sequence[Line]) -> list[dict[str, str]]:
    """Return the instructions, the examples and the request for `lines`, as alternating user and assistant messages.

    There is no system message, since some chat templates reject or drop it.
    """
    messages = []
    for example in EXAMPLES:
        example_lines, statements = zip(*example.list_rows(), strict=True)
        reply = json.dumps(dict(enumerate(statements, start=1)), separators=(",", ":"))
        messages += [_build_user_message(example_lines), {"role": "assistant", "content": reply}]
    messages.append(_build_user_message(lines))
    messages[0]["content"] = f"{INSTRUCTIONS}\n\n{messages[0]['content']}"
    return messages


def _build_user_message(lines: Sequence[Line]) -> dict[str, str]:
    content = "\n".join(f"{number} ({line.role}) {line.text}" for number, line in enumerate(lines, start=1))
    return {"role": "user", "content": content}
