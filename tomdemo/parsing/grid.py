"""A case with a grid as a `Scenario`: the path in words, and the claim that each option makes."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from tomdemo.errors import RefusalError
from tomdemo.parsing.options import has_options, split_options
from tomdemo.records.grid import NOTHING, Grid, format_cell
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line, Statement

DESIRE_QUESTION = "Which does the agent like best?"
_AGENT = "agent"
_BELIEF = re.compile(r"\b(?:think|thought|belie[fv]|expect|assum|suppos)", re.I)
_DESIRE = re.compile(r"\b(?:like[sd]?\b|love|want|prefer|favou?rite|desire|goal|best|looking for)", re.I)
_ADDRESS_TO_READER = re.compile(r"\byou (?:think|believe|expect|suppose)\b", re.I)
_OTHER_QUESTION = re.compile(r"\b(?:where|why|when|who|how)\b", re.I)
_INITIAL = re.compile(r"\b(?:did|thought|believed|expect|assumed|supposed|initial|first|start|before|original)", re.I)
_EMPTY = re.compile(r"\b(?:nothing|empty|none|no (?:food )?(?:truck|object)s?)\b", re.I)
_LEAST_LIKELY = re.compile(r"\bleast (?:likely|probable)\b", re.I)
_UNSUPPORTED = re.compile(r"\b(?:not|never|least|less|worst|second|dislikes?|hates?|avoids?)\b|n['\u2019]t\b", re.I)
_SUPPORTED_QUESTIONS = (
    "A question about a grid asks which object the agent likes best, or what it believes a spot holds."
)


def parse_grid_case(grid: Grid, text: str) -> Scenario:
    """`text` is a question with or without lettered options. If it is empty, `DESIRE_QUESTION` is asked."""
    body, options = split_options(text) if text.strip() and has_options(text) else (text, ())
    question = " ".join(body.split()) or DESIRE_QUESTION
    # Earlier sentences may describe the scene, and so name any object or spot.
    asked = _ADDRESS_TO_READER.sub("", re.split(r"(?<=[.!])\s", question)[-1])
    _check_wording(_LEAST_LIKELY.sub("", asked))
    if options:
        claims = {option.letter: _parse_claim(grid, asked, option.text) for option in options}
        if len(set(claims.values())) < len(claims) or len({claim.args[2:] for claim in claims.values()}) > 1:
            raise RefusalError("The options must name different objects, and all be about desire or about one spot.")
        lines = [Line(role="option", text=option.text, statements=(claims[option.letter],)) for option in options]
    elif _BELIEF.search(asked):
        name = _find_spot(grid, asked)
        lines = [
            Line(role="option", text=content, statements=(_build_belief_claim(asked, content, name),))
            for content in grid.spots[name].contents
        ]
    else:
        lines = [Line(role="option", text=name, statements=(_build_desire_claim(name),)) for name in grid.objects]
    conditions = (Statement(verb="least"),) if _LEAST_LIKELY.search(asked) else ()
    story = (Line(role="story", text=sentence) for sentence in _describe_grid(grid))
    return Scenario(
        lines=(*story, Line(role="question", text=question, statements=conditions), *lines),
        parser="grid",
        grid=grid,
        notes=_list_interpretation_notes(asked, lines),
    )


def list_step_lines(grid: Grid) -> list[int]:
    """Return the index of each step's story line. Line 0 is the setting, and each run of one action has a line."""
    return [line for line, (_, group) in enumerate(groupby(grid.actions), start=1) for _ in group]


def _describe_grid(grid: Grid) -> list[str]:
    setting = [
        f"Spot {name} holds {spot.holds}"
        + (f"; to the agent it might hold {' or '.join(spot.contents)}." if name in grid.hidden_spots else ".")
        for name, spot in grid.spots.items()
    ]
    sentences = [" ".join([*setting, f"The agent starts at {format_cell(grid.path[0])}."])]
    for action, group in groupby(grid.actions):
        count = len(list(group))
        length = "1 step" if count == 1 else f"{count} steps"
        phrases = {"pause": f"pauses for {length}", "take": f"takes {grid.takes}"}
        sentences.append(f"It {phrases.get(action, f'moves {length} {action}')}.")
    return sentences


def _list_interpretation_notes(question: str, option_lines: Sequence[Line]) -> tuple[str, ...]:
    """Say what the probabilities are of, unless the wording is plainly about either desire or belief."""
    text = " ".join([question, *(line.text for line in option_lines)])
    if bool(_DESIRE.search(text)) != bool(_BELIEF.search(text)) and not _OTHER_QUESTION.search(question):
        return ()
    claim = option_lines[0].statements[0]
    if claim.verb == "wants":
        return (f'The question was read as "{DESIRE_QUESTION}"',)
    clause = "did the agent first think was" if claim.verb == "thought" else "does the agent think is"
    return (f'The question was read as "What {clause} at {claim.args[2]}?"',)


def _check_wording(text: str) -> None:
    if match := _UNSUPPORTED.search(text):
        raise RefusalError(f'"{text[:200]}" has "{match[0]}", which is not supported. {_SUPPORTED_QUESTIONS}')


def _parse_claim(grid: Grid, question: str, option: str) -> Statement:
    _check_wording(option)
    contents = _find_names(grid.objects, option) + ([NOTHING] if _EMPTY.search(option) else [])
    if len(contents) != 1:
        raise RefusalError(
            f'The option "{option[:200]}" must name exactly one of {", ".join(grid.objects)}. {_SUPPORTED_QUESTIONS}'
        )
    (content,) = contents
    text = f"{question} {option}"
    if not _BELIEF.search(text):
        if content == NOTHING:
            raise RefusalError(f'The option "{option[:200]}" names no object. {_SUPPORTED_QUESTIONS}')
        return _build_desire_claim(content)
    name = _find_spot(grid, text)
    if content not in grid.spots[name].contents:
        raise RefusalError(f'The option "{option[:200]}" names {content}, which is not in "might_hold" of spot {name}.')
    return _build_belief_claim(text, content, name)


def _build_desire_claim(name: str) -> Statement:
    return Statement(verb="wants", args=(_AGENT, name))


def _build_belief_claim(text: str, content: str, spot_name: str) -> Statement:
    return Statement(verb="thought" if _INITIAL.search(text) else "thinks", args=(_AGENT, content, spot_name))


def _find_spot(grid: Grid, text: str) -> str:
    """Return the hidden spot that `text` names, or the only one if it names no spot."""
    names = _find_names(grid.spots, text) or list(grid.hidden_spots)
    if len(names) != 1 or names[0] not in grid.hidden_spots:
        hidden_names = ", ".join(grid.hidden_spots) or "none"
        raise RefusalError(
            f'A question about belief must name one spot with "might_hold". This grid has {hidden_names}.'
        )
    return names[0]


def _find_names(names: Iterable[str], text: str) -> list[str]:
    """Return those of `names` that are whole words in `text`, and not only a part of a longer name.

    A name of one character is matched in its own case, unless it is all of `text`, since "a" is also an article.
    """
    found = []
    for name in sorted(names, key=len, reverse=True):
        flags = re.I if len(name) > 1 or len(text) == 1 else re.NOFLAG
        text, count = re.subn(rf"(?<!\w){re.escape(name)}(?!\w)", "", text, flags=flags)
        if count:
            found.append(name)
    return found
