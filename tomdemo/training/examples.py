"""The experience pool: simulated searches, each prompted with one mental state, whose policy is the target.

The planner scores actions under hypotheses that are mostly false. A prompt therefore often states a goal or belief
other than the simulated agent's, and the target is the full action distribution under the stated mental state.
That is the expectation in Eq. 5, without its sampling noise.
"""

from dataclasses import dataclass
from random import Random

import numpy as np

from tomdemo.inference.transcripts import Floats, Transcript
from tomdemo.records.search import Belief, Episode, MentalState
from tomdemo.simulation.agents import list_items, simulate_search
from tomdemo.simulation.renaming import generate_unfamiliar_setting, rename_episode
from tomdemo.world.search.prompts import find_disputed_places, write_transcript
from tomdemo.world.search.rational import compute_rational_scores
from tomdemo.world.search.state import SearchState, list_candidates, list_states

RENAMING_PROBABILITY = 0.5
"""The probability that a search is renamed with out-of-vocabulary nouns."""


@dataclass(frozen=True)
class Example:
    transcripts: list[Transcript]
    targets: list[Floats]  # [turn][option]


def make_search_examples(decision_count: int, seed: str) -> list[Example]:
    """Return search examples that total at least `decision_count` turns."""
    rng = Random(seed)
    examples = []
    while decision_count > 0:
        search = simulate_search(rng, max_steps=rng.choice((4, 6, 9, 12, 16, 24, 36, 48)))
        episode = search.episode
        states = list_states(episode)
        mental_state, disputed_places = _sample_mental_state(rng, episode, states[-1], search.mind.goal)
        if rng.random() < RENAMING_PROBABILITY:
            episode, (mental_state,) = rename_episode(episode, [mental_state], generate_unfamiliar_setting(rng))
            states = list_states(episode)
        candidates = [list_candidates(episode, state) for state in states[:-1]]
        targets = [np.exp(scores) for scores in compute_rational_scores(episode, states, candidates, mental_state)]
        examples.append(
            Example([write_transcript(episode, states, candidates, mental_state, disputed_places)], targets)
        )
        decision_count -= len(targets)
    return examples


def _sample_mental_state(
    rng: Random, episode: Episode, final_state: SearchState, goal: str
) -> tuple[MentalState, frozenset[int]]:
    """Return the mental state for the prompt, and the indices of the places whose contents are disputed."""
    observed_items = sorted({item.name for place in final_state.seen for item in episode.places[place].items})
    goal = rng.choice(rng.choices([[goal], observed_items or [goal], list_items(episode)], weights=(4, 4, 2))[0])
    containers = [index for index, place in enumerate(episode.places) if place.container]
    visited = [step.action.place for step in episode.steps if step.action.place in containers]
    pool = visited if visited and rng.random() < 0.7 else containers
    # Sample the room first. Otherwise nearly all beliefs would be about the room with the most containers.
    rooms = {index: episode.places[index].room for index in pool if index is not None}
    room = rng.choice(sorted(set(rooms.values())))
    place = rng.choice([index for index in rooms if rooms[index] == room])
    positive_state, negative_state = (
        MentalState(goal=goal, belief=Belief(place=place, inside=inside)) for inside in (True, False)
    )
    conditions = [
        (MentalState(goal=goal), []),
        (MentalState(goal=goal), [negative_state]),
        (positive_state, []),
        (negative_state, [negative_state]),
    ]
    mental_state, alternatives = rng.choices(conditions, weights=(8, 2, 4, 6))[0]
    return mental_state, find_disputed_places(alternatives)
