"""The agent model for telling someone a place, or moving a thing: a yes-or-no decision under each hypothesis.

Its probability is the `rational` table's, or a language model's after:

    Aim: hinder someone
    Thinks it is in: fridge
    Could point to: stove
    Decides:
"""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, cast

from tomdemo.inference.transcripts import Transcript, Turn
from tomdemo.records.parameters import ChoiceParameters, Stance
from tomdemo.records.problem import Factor
from tomdemo.records.statements import Statement
from tomdemo.world.background import ELSEWHERE
from tomdemo.world.query import STANCES
from tomdemo.world.tracker import BeliefTracker

ChoiceKind = Literal["take", "go", "tell", "move"]
"""The expert is trained on all four. Taking and going are scored by the search model."""
_ANSWERS = (" yes", " no")
_PROMPT_WORDS: dict[ChoiceKind, tuple[str, str]] = {
    "take": ("Looking for", "Could take"),
    "go": ("Thinks it is in", "Could go to"),
    "tell": ("Thinks it is in", "Could point to"),
    "move": ("Thinks they want it in", "Could move it to"),
}
_AIMS: dict[Stance, str] = {
    "helps": "help someone",
    "hinders": "hinder someone",
    "ignores": "none",
    "unknown": "not known",
}
_ORIGINAL_PLACE = "same place"


@dataclass(frozen=True)
class Choice:
    """Someone could act on `target`. `intended` is their goal or believed place, if they have one."""

    kind: ChoiceKind
    target: str
    intended: str | None
    stance: Stance = "helps"

    def get_probability(self, parameters: ChoiceParameters) -> float:
        if self.intended is None:
            return parameters.uninformed
        return (parameters.matching if self.intended == self.target else parameters.other)[self.stance]

    def write_transcript(self) -> Transcript:
        intended_words, target_words = _PROMPT_WORDS[self.kind]
        aim = f"Aim: {_AIMS[self.stance]}\n" if self.kind in ("tell", "move") else ""
        prompt = f"{aim}{intended_words}: {self.intended or 'no idea'}\n{target_words}: {self.target}\nDecides:"
        return Transcript(prompt, (Turn(_ANSWERS, ""),), "choice_expert")


@dataclass
class _EventIndex:
    """What the events so far state, by (person, thing). `messages` are (speaker, hearer, thing)."""

    first_beliefs: dict[tuple[str, str], str] = field(default_factory=dict)
    last_aims: dict[tuple[str, str], str] = field(default_factory=dict)
    first_request_indices: dict[tuple[str, str], int] = field(default_factory=dict)
    takes_since_put: dict[tuple[str, str], set[int]] = field(default_factory=dict)
    messages: set[tuple[str, str, str]] = field(default_factory=set)

    def add_event(self, event: Statement, index: int) -> bool:
        """Return whether occurrence `index` can change an earlier choice about the same thing."""
        match event.verb, event.args:
            case "think", (person, thing, place) if (person, thing) not in self.first_beliefs:
                self.first_beliefs[person, thing] = place
                return True
            case "aim", (person, thing, place) if self.last_aims.get((person, thing)) != place:
                self.last_aims[person, thing] = place
                return True
            case "tell", (speaker, hearer, thing, _) if (speaker, hearer, thing) not in self.messages:
                self.messages.add((speaker, hearer, thing))
                return True
            case "put", (person, thing, _):
                return self.takes_since_put.pop((person, thing), None) is not None
            case "take", (person, thing, *_):
                self.takes_since_put.setdefault((person, thing), set()).add(index)
            case "want" | "ask", (person, *_, thing):
                self.first_request_indices.setdefault((person, thing), index)
        return False


class ChoiceModel:
    """Call `update` after each step. `factors` then has one for each event that the hypotheses predict differently."""

    def __init__(self, tracker: BeliefTracker, parameters: ChoiceParameters) -> None:
        self.factors: tuple[Factor, ...] = ()
        self.actors: set[str] = set()
        self._tracker = tracker
        self._background = tracker.background
        self._query = tracker.background.query
        self._parameters = parameters
        self._events = _EventIndex()
        self._is_flashback = cache(self._background.is_flashback)
        self._steps: dict[int, int] = {}
        self._choices: dict[int, list[Choice | None]] = {}
        self._factors: dict[int, Factor | None] = {}
        self._revision_key: tuple[int, int] = (0, 0)
        statements = (*self._query.claims, *self._query.conditions)
        self._hindering_or_helping = {s.args[0] for s in statements if s.verb in STANCES}
        self._speakers = self._hindering_or_helping | {s.args[0] for s in statements if s.verb in ("thinks", "seeks")}

    def update(self, step: int) -> None:
        occurrences = self._background.occurrences
        event = occurrences[-1].event
        actors = {"tell": self._speakers, "deny": self._speakers}.get(event.verb, self._hindering_or_helping)
        if event.verb in ("tell", "deny", "put", "take") and event.args[0] in actors:
            self._steps[len(occurrences) - 1] = step
        revision_key = (self._tracker.revision_count, len(self._background.initial_places))
        is_revising = self._events.add_event(event, len(occurrences) - 1)
        for index in self._steps:
            is_revised = is_revising and event.slots["T"] == occurrences[index].event.slots["T"]
            if index not in self._factors or is_revised or revision_key != self._revision_key:
                self._update_factor(index)
        self._revision_key = revision_key
        self.factors = tuple(filter(None, self._factors.values()))
        self.actors = {occurrences[index].event.args[0] for index, factor in self._factors.items() if factor}

    def _update_factor(self, index: int) -> None:
        found = [self._find_choice(index, [*self._query.conditions, *option]) for option in self._query.options]
        if found != self._choices.get(index):
            self._choices[index] = found
            self._factors[index] = self._build_factor(found, self._steps[index])

    def _build_factor(self, found: list[Choice | None], step: int) -> Factor | None:
        if (example := next(filter(None, found), None)) is None:
            return None
        choices = [choice or Choice(example.kind, example.target, None, example.stance) for choice in found]
        probabilities = [choice.get_probability(self._parameters) for choice in choices]
        if len(set(probabilities)) == 1:
            return None
        action = f"{_PROMPT_WORDS[example.kind][1].removeprefix('Could ')} the {example.target}"
        return Factor(
            kind="choice",
            step=step,
            prompts=tuple(choice.write_transcript().header for choice in choices),
            phrases=_ANSWERS,
            continuations=("",) * len(choices),
            candidates=(action, "do otherwise"),
            chosen=(0,),
            scores={"rational": [[math.log(value), math.log(1 - value)] for value in probabilities]},
        )

    def _find_choice(self, index: int, statements: list[Statement]) -> Choice | None:
        event = self._background.occurrences[index].event
        claims = {claim.verb: claim for claim in statements if claim.args[:1] == event.args[:1]}
        stance = next((_get_stance(claims[verb]) for verb in STANCES if verb in claims), None)
        if event.verb in ("put", "take"):
            return self._find_move(index, stance, claims) if stance else None
        belief = claims.get("thinks") or claims.get("seeks")
        return self._find_message(index, stance, belief, "informed" in claims) if stance or belief else None

    def _find_message(self, index: int, stance: Stance | None, belief: Statement | None, is_informed: bool) -> Choice:
        event = self._background.occurrences[index].event
        speaker, _, thing, place = event.args
        state = self._tracker.get_state(index)
        frame = state.get_frame((speaker,))
        stated_place = self._events.first_beliefs.get((speaker, thing))
        known_place = None if is_informed else frame.locate_thing(thing) or stated_place
        if belief and not (known_place and stance is None):
            intended = belief.args[2] if belief.args[1] == thing and not belief.negated else ELSEWHERE
        elif known_place or (not is_informed and frame.excludes_place(thing, place)):
            intended = known_place or ELSEWHERE
        else:  # With nothing said of what they know, they are taken to know the truth.
            intended = state.truth.get(thing) or self._background.initial_places.get(thing, ELSEWHERE)
        if event.verb == "deny":
            return Choice("tell", ELSEWHERE, place if intended == place else ELSEWHERE, stance or "unknown")
        return Choice("tell", place, intended, stance or "unknown")

    def _find_move(self, index: int, stance: Stance, claims: dict[str, Statement]) -> Choice | None:
        occurrence = self._background.occurrences[index]
        event = occurrence.event
        actor, thing = event.args[:2]
        other = next(claims[verb].args[1] for verb in STANCES if verb in claims)
        if event.verb == "take" and index not in self._events.takes_since_put.get((actor, thing), ()):
            return None
        place = event.args[2] if event.verb == "put" else actor
        if supposed := claims.get("supposes") or claims.get("stays"):
            intended = supposed.slots.get("L", _ORIGINAL_PLACE)
            return Choice("move", place, intended, stance) if supposed.args[2] == thing else None
        if aim := self._events.last_aims.get((other, thing)):
            return Choice("move", place, aim, stance)
        if any(claim.verb in ("supposes", "stays") and claim.args[2] == thing for claim in self._query.claims):
            return Choice("move", place, ELSEWHERE, stance)
        if self._is_flashback(index):  # It was moved before anyone was looking for it.
            return None
        is_requested = self._events.first_request_indices.get((other, thing), index) < index
        if not is_requested or (actor, other, thing) in self._events.messages:
            return None
        # Someone who wants a thing wants it with them, or where they will look.
        expected_place = self._tracker.get_state(index).get_frame((other,)).locate_thing(thing)
        is_helpful = place in (other, expected_place) or occurrence.notices.get(other) == "saw"
        return Choice("move", place, place if is_helpful else other, stance)


def _get_stance(claim: Statement) -> Stance:
    if claim.negated:
        return "hinders" if claim.verb == "helps" else "helps"
    return cast(Stance, claim.verb)
