"""A noisily rational searcher: the reference policy, and the simulator's agent.

1. The agent heads for a place in proportion to their belief in it, discounted by the walk.
2. They take their goal once it is within reach.
3. They may overlook the goal, or already know of one left in view elsewhere. Whether they know where it is
   is a latent variable, updated by Bayes' rule from what they do.
"""

from collections.abc import Sequence

import numpy as np

from tomdemo.inference.transcripts import Floats
from tomdemo.records.parameters import SearchParameters
from tomdemo.records.search import Action, Episode, MentalState
from tomdemo.world.search.beliefs import compute_location_prior, locate_goal
from tomdemo.world.search.state import SearchState

DEFAULT_PARAMETERS = SearchParameters()


class RationalSearcher:
    """Call `compute_policy` for each state in turn, and `observe_action` with the action then taken."""

    def __init__(self, episode: Episode, goal: str, parameters: SearchParameters = DEFAULT_PARAMETERS) -> None:
        self._episode = episode
        self._goal = goal
        self._parameters = parameters
        self._known_places = frozenset(i for i, p in enumerate(episode.places) if p.is_in_view and p.holds(goal))
        self._knowing_probability = parameters.familiarity if self._known_places else 0.0
        self._knowing_posteriors: Floats | None = None

    def compute_policy(
        self,
        state: SearchState,
        actions: Sequence[Action],
        mental_state: MentalState,
        place_weights: Floats | None = None,
    ) -> Floats:
        """Return the probability of each of `actions`."""
        episode = self._episode
        if state.carries(self._goal):
            self._knowing_posteriors = None
            return np.full(len(actions), 1 / len(actions))
        if sightings := state.list_sightings(episode, self._goal):
            self._known_places = frozenset(sightings)
            self._knowing_probability = self._parameters.notice
        prior = compute_location_prior(episode, state, mental_state, self._parameters, place_weights)
        searching = self._compute_distribution(state, actions, prior, knows=False)
        known = locate_goal(episode, state, self._goal, self._known_places)
        fetching = self._knowing_probability * self._compute_distribution(state, actions, known, knows=True)
        policy = fetching + (1 - self._knowing_probability) * searching
        self._knowing_posteriors = fetching / policy
        return policy

    def observe_action(self, index: int) -> None:
        if self._knowing_posteriors is not None:
            self._knowing_probability = float(self._knowing_posteriors[index])

    def _compute_distribution(
        self, state: SearchState, actions: Sequence[Action], belief: Floats, knows: bool
    ) -> Floats:
        parameters = self._parameters
        room_beliefs: dict[str | None, float] = {}
        for place, weight in zip(self._episode.places, belief, strict=True):
            room_beliefs[place.room] = room_beliefs.get(place.room, 0.0) + weight

        def compute_action_weight(action: Action) -> float:
            if action.place is None:
                return parameters.other_room_weight * room_beliefs.get(action.room, 0.0)
            if action.verb == "take":
                return parameters.at_hand_weight if knows and action.item == self._goal else 0.0
            if action.verb == "close":
                return float(not (knows and state.holds(self._episode, action.place, self._goal)))
            return float(belief[action.place] * (parameters.at_hand_weight if action.verb == "open" else 1))

        weights = np.array([compute_action_weight(action) for action in actions]) + 1e-12
        return np.asarray((1 - parameters.lapse) * weights / weights.sum() + parameters.lapse / len(actions))


def compute_rational_scores(
    episode: Episode,
    states: Sequence[SearchState],
    candidates: Sequence[Sequence[Action]],
    mental_state: MentalState,
    parameters: SearchParameters = DEFAULT_PARAMETERS,
) -> list[Floats]:
    """Return log-probabilities [decision][candidate]. `candidates` may include the decision after the last step."""
    searcher = RationalSearcher(episode, mental_state.goal, parameters)
    scores = []
    for index, (state, actions) in enumerate(zip(states, candidates, strict=False)):
        scores.append(np.log(searcher.compute_policy(state, actions, mental_state)))
        if index < len(episode.steps):
            searcher.observe_action(actions.index(episode.steps[index].action))
    return scores
