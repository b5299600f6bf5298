"""Compose labelled stories from the paraphrases and distractors in `assets/story-grammars/`.

A file is a list of sections. `[list THING]` holds comma-separated values for the variables THING1, THING2, ..., which
get distinct values in one story. `[rule move A B]` holds alternatives, separated by blank lines, of which one is drawn.
Each row of an alternative is "text | statements", or a call such as `@move MAN1 THING2`. `@?move ...` is made half of
the time. Every story starts at the rule `story`.

In a row, `{A}` is a variable or parameter, and `{A.he}`, `{A.him}` and `{A.his}` are its pronouns. `{x/y/z}` is a
random choice, and `<puts/put>` follows the story's tense. A row that starts with "+" is joined to the previous one.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from tomdemo.datasets.labelled_stories import parse_labelled_rows
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.records.statements import Line

_FEMININE_PRONOUNS = {"he": "she", "him": "her", "his": "her"}


class Rule(NamedTuple):
    parameters: list[str]
    alternatives: list[list[str]]


class StoryGrammar(NamedTuple):
    """The variables PERSON1, PERSON2, ... draw on the lists MAN and WOMAN."""

    lists: dict[str, list[str]]
    rules: dict[str, Rule]


@cache
def load_story_grammars() -> list[StoryGrammar]:
    return [read_story_grammar(path) for path in sorted((ASSETS_DIRECTORY / "story-grammars").glob("*.txt"))]


def read_story_grammar(path: Path) -> StoryGrammar:
    grammar = StoryGrammar({}, {})
    _, *sections = re.split(r"^\[(.+)\]\n", path.read_text(encoding="utf-8"), flags=re.M)
    for header, body in zip(sections[::2], sections[1::2], strict=True):
        kind, name, *parameters = header.split()
        if kind == "list":
            grammar.lists[name] = re.split(r"\s*[,\n]\s*", body.strip(", \n"))
        else:
            grammar.rules[name] = Rule(parameters, [block.splitlines() for block in re.split(r"\n\s*\n", body.strip())])
    grammar.lists["PERSON"] = grammar.lists["MAN"] + grammar.lists["WOMAN"]
    return grammar


def compose_story(rng: Random, grammar: StoryGrammar) -> tuple[Line, ...]:
    rows: list[tuple[str, list[str]]] = []
    for row in _Expansion(rng, grammar, tense_index=rng.randrange(2)).expand_rule("story", []):
        text, _, notation = (part.strip() for part in row.partition("|"))
        statements = [notation] if notation else []
        if text.startswith("+"):
            previous_text, previous_statements = rows.pop()
            text = f"{previous_text.removesuffix('.')} {text[1:].strip()}".replace(" ,", ",").replace(" ;", ";")
            statements = previous_statements + statements
        rows.append((text[:1].upper() + text[1:], statements))
    return parse_labelled_rows([f"{text} | {'; '.join(statements)}" for text, statements in rows])


@dataclass
class _Expansion:
    """`values` has the variables that the story has used so far."""

    rng: Random
    grammar: StoryGrammar
    tense_index: int
    values: dict[str, str] = field(default_factory=dict)

    def expand_rule(self, name: str, arguments: list[str]) -> list[str]:
        rule = self.grammar.rules[name]
        variables = dict(zip(rule.parameters, arguments, strict=True))
        rows = []
        for row in self.rng.choice(rule.alternatives):
            if not row.startswith("@"):
                rows.append(self._fill_row(row, variables))
            elif not row.startswith("@?") or self.rng.random() < 0.5:
                callee, *names = row.lstrip("@?").split()
                rows += self.expand_rule(callee, [variables.get(name, name) for name in names])
        return rows

    def _fill_row(self, row: str, variables: dict[str, str]) -> str:
        def fill_braces(match: re.Match[str]) -> str:
            if "/" in match[1]:
                return self.rng.choice(match[1].split("/"))
            name, _, pronoun = match[1].partition(".")
            value = self._get_value(variables.get(name, name))
            if not pronoun:
                return value
            return _FEMININE_PRONOUNS[pronoun] if value in self.grammar.lists["WOMAN"] else pronoun

        row = re.sub(r"<([^<>/]*)/([^<>/]*)>", lambda match: match[1 + self.tense_index], row)
        while (filled_row := re.sub(r"\{([^{}]*)\}", fill_braces, row)) != row:
            row = filled_row
        return re.sub(r" +([,.?])| +(?= )", lambda match: match[1] or "", row)

    def _get_value(self, variable: str) -> str:
        if variable not in self.values:
            candidates = self.grammar.lists[variable.rstrip("0123456789")]
            self.values[variable] = self.rng.choice([name for name in candidates if name not in self.values.values()])
        return self.values[variable]
