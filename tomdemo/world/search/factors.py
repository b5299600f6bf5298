"""One search as factors to score, and as a floor plan."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, cached_property

from tomdemo.records.parameters import SearchParameters
from tomdemo.records.problem import Factor
from tomdemo.records.scenes import FloorPlan, FloorState
from tomdemo.records.search import Action, Episode, MentalState, SearchStep
from tomdemo.world.search.beliefs import compute_belief, is_contradicted
from tomdemo.world.search.prompts import find_disputed_places, write_continuations, write_header, write_phrase
from tomdemo.world.search.rational import compute_rational_scores
from tomdemo.world.search.state import SearchState, list_candidates, list_states


@dataclass(frozen=True)
class Move:
    """What a step shows of the agent's next action: the action, or only that it is none of `excluded`."""

    step: int
    search_step: SearchStep | None = None
    excluded: frozenset[Action] = frozenset()


@dataclass(frozen=True)
class Search:
    """A run of moves in which no one else changes the goals' places or the agent's beliefs.

    `layout` is an episode without steps. It holds from `first_step` until `end_step`, the first step after the search.
    `key` changes whenever an earlier move's factor may.
    """

    key: tuple[object, ...]
    layout: Episode
    mental_states: tuple[MentalState, ...]
    first_step: int
    moves: tuple[Move, ...]
    end_step: int | None = None

    @cached_property
    def episode(self) -> Episode:
        steps = tuple(move.search_step for move in self.moves if move.search_step)
        return self.layout.model_copy(update={"steps": steps})

    @cached_property
    def states(self) -> list[SearchState]:
        return list_states(self.episode)

    def build_factors(self, parameters: SearchParameters) -> list[Factor]:
        episode, states, mental_states = self.episode, self.states, self.mental_states
        decision_count = len(episode.steps) + (0 if self.moves[-1].search_step else 1)
        candidates = list(filter(None, (list_candidates(episode, state) for state in states[:decision_count])))
        scores = [compute_rational_scores(episode, states, candidates, state, parameters) for state in mental_states]
        continuations = [write_continuations(episode, states, state.goal) for state in mental_states]
        disputed = find_disputed_places(mental_states)
        prompts = tuple(write_header(episode, states[0], state, disputed) for state in mental_states)
        describe = cache(lambda action: (write_phrase(episode, action), episode.describe_action(action)))
        factors: list[Factor] = []
        index = 0
        possible: tuple[int, ...] = ()
        for move in self.moves:
            actions = candidates[index] if index < len(candidates) else ()
            if move.search_step:
                chosen: tuple[int, ...] = (actions.index(move.search_step.action),)
            else:
                remaining = possible or range(len(actions))
                chosen = tuple(other for other in remaining if actions[other] not in move.excluded)
                if len(chosen) in (0, len(remaining)):
                    continue
            phrases, descriptions = zip(*map(describe, actions), strict=True)
            factor = Factor(
                kind="search",
                step=move.step,
                prompts=() if factors else prompts,
                phrases=phrases,
                continuations=tuple(texts[index] if move.search_step else "" for texts in continuations),
                candidates=descriptions,
                verbs=tuple(action.verb for action in actions),
                chosen=chosen,
                given=possible if chosen[0] in possible else (),
                scores={"rational": [rows[index].round(6).tolist() for rows in scores]},
            )
            factors.append(factor)
            possible = () if move.search_step else chosen
            index += 1 if move.search_step else 0
        return factors

    def find_refutations(self, last_step: int) -> dict[int, tuple[int, ...]]:
        """Return, by step, the hypotheses whose belief the agent has seen to be wrong."""
        refutations = {
            step: tuple(i for i, own in enumerate(self.mental_states) if is_contradicted(self.episode, state, own))
            for step, state in self._list_step_states(last_step).items()
        }
        return {step: hypotheses for step, hypotheses in refutations.items() if hypotheses}

    def build_floor_plan(self, last_step: int, parameters: SearchParameters) -> FloorPlan:
        @cache
        def describe_state(state: SearchState) -> FloorState:
            beliefs = (compute_belief(self.episode, state, own, parameters) for own in self.mental_states)
            return FloorState(
                room=state.room,
                at=state.at,
                opened=state.opened,
                seen=sorted(state.seen),
                taken=sorted(state.taken),
                beliefs=[belief.round(4).tolist() for belief in beliefs],
            )

        states = self._list_step_states(last_step)
        floor_states = tuple(describe_state(states[step]) if step in states else None for step in range(last_step + 1))
        return FloorPlan(episode=self.layout, mental_states=self.mental_states, states=floor_states)

    def _list_step_states(self, last_step: int) -> dict[int, SearchState]:
        steps = [move.step for move in self.moves if move.search_step]
        end_step = self.end_step or last_step + 1
        return {step: self.states[bisect_right(steps, step)] for step in range(self.first_step, end_step)}
