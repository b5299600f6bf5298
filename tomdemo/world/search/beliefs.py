"""The agent's belief about where their goal is, given a hypothesis and what they have seen."""

import numpy as np

from tomdemo.inference.transcripts import Floats
from tomdemo.records.parameters import SearchParameters
from tomdemo.records.search import Episode, MentalState
from tomdemo.world.search.state import SearchState


def compute_location_prior(
    episode: Episode,
    state: SearchState,
    mental_state: MentalState,
    parameters: SearchParameters,
    place_weights: Floats | None = None,
) -> Floats:
    """Return the distribution [place] of an agent who has not found the goal. `place_weights` rescales it."""
    weights = np.array([parameters.surface_weight if place.is_in_view else 1.0 for place in episode.places])
    if place_weights is not None:
        weights *= place_weights
    weights[list(state.seen)] *= parameters.ruled_out_weight
    if (belief := mental_state.belief) and belief.place not in state.seen:
        favoured_weight = weights.sum() * parameters.conviction / (1 - parameters.conviction)
        weights[belief.place] = favoured_weight if belief.inside else parameters.ruled_out_weight
    return np.asarray(weights / weights.sum())


def locate_goal(episode: Episode, state: SearchState, goal: str, places: frozenset[int]) -> Floats:
    """Return a uniform distribution [place] over those `places` that hold `goal`, or zeros if none does."""
    holding = np.zeros(len(episode.places))
    holding[[place for place in places if state.holds(episode, place, goal)]] = 1
    return np.asarray(holding / max(holding.sum(), 1))


def compute_belief(
    episode: Episode, state: SearchState, mental_state: MentalState, parameters: SearchParameters
) -> Floats:
    """Return where the goal was seen, or else where it is expected. It is all zeros once the goal is in hand."""
    if state.carries(mental_state.goal):
        return np.zeros(len(episode.places))
    known = locate_goal(episode, state, mental_state.goal, state.seen)
    return known if known.any() else compute_location_prior(episode, state, mental_state, parameters)


def is_contradicted(episode: Episode, state: SearchState, mental_state: MentalState) -> bool:
    """Return whether the agent has seen that the hypothesised belief is wrong."""
    belief = mental_state.belief
    if belief is None or belief.place not in state.seen or state.carries(mental_state.goal):
        return False
    return episode.places[belief.place].holds(mental_state.goal) != belief.inside
