"""Training examples for the reader: labelled, composed and simulated stories, with varied names and options."""

import re
from collections.abc import Sequence
from random import Random

from tomdemo.datasets.labelled_stories import load_labelled_stories
from tomdemo.lemmas import split_words
from tomdemo.parsing.notation import GENERIC_NAMES, MAX_STATEMENT_COUNT
from tomdemo.records.statements import ASKED, Line
from tomdemo.simulation.scenes import paraphrase_scene, simulate_scene
from tomdemo.training.story_grammar import compose_story, load_story_grammars

VALIDATION_INTERVAL = 40
SIMULATION_PROBABILITY = 0.07
COMPOSITION_PROBABILITY = 0.5
OPEN_QUESTION_PROBABILITY = 0.09
RENAMING_PROBABILITY = 0.4
LINE_MERGE_PROBABILITY = 0.04
ReaderExample = tuple[Line, ...]


def make_reader_examples(example_count: int, seed: str, is_validation: bool) -> list[ReaderExample]:
    """Return up to `example_count` stories. The validation stories are disjoint, and are not augmented."""
    pool = [
        story.lines
        for story in load_labelled_stories()
        if (int(story.group.split("-")[-1]) % VALIDATION_INTERVAL == 0) == is_validation
    ]
    rng = Random(seed)
    if is_validation:
        return rng.sample(pool, min(example_count, len(pool)))
    names = sorted({name for lines in pool for name in _list_proper_names(lines)})
    examples: list[ReaderExample] = []
    while len(examples) < example_count:
        for lines in rng.sample(pool, len(pool)):
            examples.append(_augment_example(rng, lines, names))
            if rng.random() < SIMULATION_PROBABILITY:
                examples.append(_augment_example(rng, paraphrase_scene(rng, simulate_scene(rng)), names))
            if rng.random() < COMPOSITION_PROBABILITY:
                examples.append(_augment_example(rng, compose_story(rng, rng.choice(load_story_grammars())), names))
    return examples[:example_count]


def _augment_example(rng: Random, lines: ReaderExample, names: Sequence[str]) -> ReaderExample:
    used_words = {word for line in lines for word in split_words(line.text)}
    for old_name in _list_proper_names(lines):
        if rng.random() < RENAMING_PROBABILITY and (new_name := rng.choice(names)) not in used_words:
            lines = tuple(_rename_person(line, old_name, new_name) for line in lines)
            used_words.add(new_name)
    story: list[Line] = []
    options = [line for line in lines if line.role == "option"]
    *story_lines, question = lines[: -len(options)]
    for line in story_lines:
        if (
            story
            and rng.random() < LINE_MERGE_PROBABILITY
            and len(merged_statements := story[-1].statements + line.statements) < MAX_STATEMENT_COUNT
        ):
            line = Line(role="story", text=f"{story.pop().text} {line.text}", statements=merged_statements)
        story.append(line)
    if rng.random() < OPEN_QUESTION_PROBABILITY and (
        open_example := _convert_to_open_question(story, question, options)
    ):
        return open_example
    return (*story, question, *rng.sample(options, len(options)))


def _list_proper_names(lines: ReaderExample) -> list[str]:
    text = " ".join(line.text for line in lines)
    people = {
        name
        for line in lines
        for statement in line.statements
        for name in statement.people
        if name not in GENERIC_NAMES
    }
    return sorted(name for name in people if name.isalpha() and not re.search(rf"\b{name}\b", text))


def _rename_person(line: Line, old_name: str, new_name: str) -> Line:
    def replace_name(text: str) -> str:
        return re.sub(rf"\b{old_name}\b", new_name, text, flags=re.I)

    statements = tuple(
        statement.model_copy(update={"args": tuple(map(replace_name, statement.args))}) for statement in line.statements
    )
    return line.model_copy(update={"text": replace_name(line.text), "statements": statements})


def _convert_to_open_question(story: list[Line], question: Line, options: list[Line]) -> ReaderExample | None:
    """Remove the options. Return None unless the question is self-contained and they differ in one argument."""
    claims = [statement for option in options for statement in option.statements if statement.verb != "wonders"]
    if (
        not re.search(r"\b(where|what)\b.*\?", question.text, re.I)
        or len({(claim.verb, claim.negated) for claim in claims}) > 1
    ):
        return None
    args = tuple(
        ASKED if len(set(names)) > 1 else names[0] for names in zip(*(claim.args for claim in claims), strict=True)
    )
    available_words = {ASKED, *GENERIC_NAMES, *(word for line in (*story, question) for word in split_words(line.text))}
    question_statements = (*question.statements, *(claim.model_copy(update={"args": args}) for claim in claims[:1]))
    lines = (*story, question.model_copy(update={"statements": question_statements}))
    required_words = {
        word for line in lines for statement in line.statements for arg in statement.args for word in arg.split()
    }
    return lines if required_words <= available_words and args.count(ASKED) == (1 if claims else 0) else None
