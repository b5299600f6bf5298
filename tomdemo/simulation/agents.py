"""Simulate an agent who searches a household, with a belief that may be false and may drift."""

from dataclasses import dataclass
from random import Random

import numpy as np

from tomdemo.records.search import Belief, Episode, MentalState, SearchStep
from tomdemo.simulation.households import generate_household
from tomdemo.world.search.rational import RationalSearcher
from tomdemo.world.search.state import apply_step, enter_room, list_candidates

BELIEF_DRIFT_PROBABILITY = 0.05
"""The probability that the agent's belief is resampled at a step."""
DISTANCE_COST = 1.5
"""The decrease in an action's log weight per room width of distance."""


@dataclass(frozen=True)
class Search:
    """`mind` is the agent's mental state at the last step."""

    episode: Episode
    mind: MentalState


def list_items(episode: Episode) -> list[str]:
    return sorted({item.name for place in episode.places for item in place.items})


def simulate_search(rng: Random, max_steps: int) -> Search:
    """Simulate a search in a random household, until the agent holds the goal or has taken `max_steps` steps."""
    while len(list_items(household := generate_household(rng))) < 2:
        pass
    items = list_items(household)
    # Rare goals give long searches, as in the benchmark stories. Some goals are removed from the household.
    goal_weights = [
        sum(place.holds(item) * (1 if place.container else 3) for place in household.places) ** -3.0 for item in items
    ]
    goal = rng.choices(items, weights=goal_weights)[0]
    if rng.random() < 0.3:
        household = _remove_item(household, goal)
    positions = np.array([rng.random() for _ in household.places])
    searcher = RationalSearcher(household, goal)
    state = enter_room(household, household.start)
    mental_state = _sample_mental_state(rng, household, goal)
    steps: list[SearchStep] = []
    while len(steps) < max_steps and not state.carries(goal):
        if rng.random() < BELIEF_DRIFT_PROBABILITY:
            mental_state = _sample_mental_state(rng, household, goal)
        position = 0.5 if state.at is None else positions[state.at]
        actions = list_candidates(household, state)
        policy = searcher.compute_policy(
            state, actions, mental_state, np.exp(-DISTANCE_COST * np.abs(positions - position))
        )
        action_index = rng.choices(range(len(actions)), weights=list(policy))[0]
        searcher.observe_action(action_index)
        steps.append(SearchStep(action=actions[action_index]))
        state = apply_step(household, state, steps[-1])
    return Search(household.model_copy(update={"steps": tuple(steps)}), mental_state)


def _remove_item(household: Episode, goal: str) -> Episode:
    places = (
        place.model_copy(update={"items": tuple(item for item in place.items if item.name != goal)})
        for place in household.places
    )
    return household.model_copy(update={"places": tuple(places)})


def _sample_mental_state(rng: Random, household: Episode, goal: str) -> MentalState:
    """Sample no belief, a true belief, a random (probably false) belief, or a negative belief about a container."""
    containers = [index for index, place in enumerate(household.places) if place.container]
    goal_containers = [index for index in containers if household.places[index].holds(goal)] or containers
    beliefs = [
        None,
        Belief(place=rng.choice(goal_containers), inside=True),
        Belief(place=rng.choice(containers), inside=True),
        Belief(place=rng.choice(containers), inside=False),
    ]
    return MentalState(goal=goal, belief=rng.choices(beliefs, weights=(10, 1, 4, 3))[0])
