"""Parse the sentences that declare a room's places and their contents."""

from dataclasses import replace
from itertools import pairwise, product

from tomdemo.parsing.household.entities import Household, PhraseError
from tomdemo.parsing.household.mentions import BUILDINGS, CONTAINERS, CONTAINMENT_VERBS, Token, ends_with_place_kind
from tomdemo.parsing.household.rewriting import expand_ellipses
from tomdemo.records.search import ORDINALS

_LOCATIVE = "in|across|inside|within|on|upon|atop|adorns?|adorning|occup(?:y|ies)|graces?|decorates?"
_CONJUNCTION = ",|and|along|alongside|with|as|well|plus"
_REFERENCE = "former|latter|same|like|next|last|right|other|others|remaining|locked"
_CLAUSE_BREAK = "while|whereas|but|;|empty"


class ContentsParser:
    """Adds to `household`. The current room and place kind persist between sentences."""

    def __init__(self, household: Household) -> None:
        self._household = household
        self._room: str | None = None
        self._kind = ""
        self._last_places: list[int] = []

    def parse(self, tokens: list[Token]) -> None:
        """Add one sentence's rooms, places and items to the household, or raise `PhraseError`."""
        tokens = [token for token in tokens if not (token.type == "item" and token.name.split()[0] in BUILDINGS)]
        if all(token.type == "word" for token in tokens) and not any(token.matches("empty") for token in tokens):
            raise PhraseError("it names no known room, place or item")
        tokens = expand_ellipses(tokens)
        _check_references(tokens)
        places = self._declare_places(tokens)
        antecedent = self._last_places
        self._last_places = next(reversed(places.values()), antecedent)
        if tokens[0].matches("it|inside") and 1 not in places:
            places[0] = antecedent
        elif tokens[-1].matches("there|it|inside") and not places:
            tokens[-1:] = [replace(tokens[-1], name="in"), replace(tokens[-1], type="place")]
            places[len(tokens) - 1] = antecedent
        consumed_indices: set[int] = set()
        for run in _find_item_runs(tokens):
            self._assign_item_run(tokens, run, places, consumed_indices)

    def skip_sentence(self, tokens: list[Token]) -> None:
        """Update the context after an unmatched sentence: its room becomes current, and "it" has no antecedent."""
        self._last_places = []
        rooms = [token for token in tokens if token.type == "room"]
        if len(rooms) == 1:
            self._room = rooms[0].name

    def _declare_places(self, tokens: list[Token]) -> dict[int, list[int]]:
        """Map each place token's index to its place indices, adding new places to the household."""
        rooms = [self._household.add_room(token.name, token.span) for token in tokens if token.type == "room"]
        if len(rooms) == 1:
            self._room = rooms[0]
        places = {}
        for index, token in enumerate(tokens):
            if token.type == "room":
                self._room = token.name
            elif token.type == "place":
                places[index] = self._declare_place(qualify_with_room(tokens, index), has_room_mention=bool(rooms))
        return places

    def _declare_place(self, token: Token, has_room_mention: bool) -> list[int]:
        household = self._household
        if token.room:
            self._room = household.add_room(token.room, token.span)
        kind = token.name or self._kind
        if self._room is None or not kind:
            raise PhraseError("the room or place is ambiguous")
        household.add_room(self._room, token.span)
        ordinals = token.ordinals
        if token.count > 1 and kind in CONTAINERS:
            if token.count > len(ORDINALS):
                raise PhraseError(f"a room may have up to {len(ORDINALS)} containers of one kind")
            ordinals = tuple(range(1, token.count + 1))
        if ordinals:
            self._kind = kind
            if kind in CONTAINERS:
                return [household.add_place(self._room, kind, number, token.span) for number in ordinals]
        qualified_token = replace(token, name=kind, room=self._room)
        if household.find_places(qualified_token, 1) and not household.find_places(qualified_token, None):
            return []  # "The remaining cabinets" is valid unless an item is assigned to it.
        candidates = household.find_places(qualified_token, None) if token.is_definite else []
        if token.is_definite and not (candidates or has_room_mention or token.room):
            # "The fridge" resolves to the only fridge so far, even if the current room is another.
            other_room_candidates = [
                i for i, place in enumerate(household.places) if (place.kind, place.number) == (kind, None)
            ]
            candidates = other_room_candidates if len(other_room_candidates) == 1 else []
        place_index = candidates[0] if candidates else household.add_place(self._room, kind, None, token.span)
        household.record_room_qualifier(place_index, token)
        return [place_index]

    def _assign_item_run(
        self, tokens: list[Token], run: list[int], places: dict[int, list[int]], consumed_indices: set[int]
    ) -> None:
        """Assign a run of items to the preceding place ("X holds ..."), the next ("... are on X"), or both."""
        preceding_index = max((index for index in places if index < run[0]), default=None)
        following_index = _find_locative_place(tokens, run[-1])
        place_indices = (
            [] if preceding_index is None else _find_subject_places(tokens, preceding_index, places, consumed_indices)
        )
        split_index = len(run)
        end = next((i for i in range(run[-1] + 1, len(tokens)) if tokens[i].type == "item"), len(tokens))
        is_pairwise = any(token.matches("respectively") for token in tokens[preceding_index or 0 : end])
        if following_index is not None:
            is_shared = (
                preceding_index is not None
                and preceding_index not in consumed_indices
                and _introduces_contents(tokens, preceding_index, run[0])
            )
            split_index = _count_first_list_items(tokens, run) if is_shared else 0
            consumed_indices.add(following_index)
            self._assign_items(
                tokens, run[split_index:], _find_object_places(tokens, following_index, places), is_pairwise
            )
        self._assign_items(tokens, run[:split_index], place_indices, is_pairwise)

    def _assign_items(self, tokens: list[Token], run: list[int], place_indices: list[int], is_pairwise: bool) -> None:
        """Add every item to every place or, if `is_pairwise`, item i to place i."""
        if run and not place_indices:
            raise PhraseError(f'"{tokens[run[0]].name}" is not a known room or place, and is not said to be in one')
        is_pairwise = is_pairwise and len(place_indices) > 1
        if is_pairwise and run and len(place_indices) != len(run):
            raise PhraseError('"respectively" needs equal numbers of items and places')
        for place_index, index in zip(place_indices, run, strict=False) if is_pairwise else product(place_indices, run):
            self._household.add_item(place_index, tokens[index])


def qualify_with_room(tokens: list[Token], index: int) -> Token:
    """Return the place token at `index`, with `room` set from a following "in the kitchen"."""
    next_tokens = tokens[index + 1 : index + 3]
    if len(next_tokens) == 2 and next_tokens[0].matches("in|of") and next_tokens[1].type == "room":
        return replace(tokens[index], room=next_tokens[1].name)
    return tokens[index]


def _check_references(tokens: list[Token]) -> None:
    """Raise for a reference such as "the latter", "the next one" or "the first to third", unless it has no items."""
    for index, token in enumerate(tokens):
        if token.type != "item" and not token.matches(f"{_REFERENCE}|rest|to|through"):
            continue
        remaining_tokens = tokens[index + 1 :]
        if token.matches("other|others|rest|remaining|last|next") and not any(
            later.type == "item" for later in remaining_tokens
        ):
            continue
        is_between_ordinals = (
            index > 0
            and tokens[index - 1].ordinals
            and remaining_tokens
            and (remaining_tokens[0].ordinals or remaining_tokens[0].matches(r"\w+(?:st|nd|rd|th)"))
        )
        if token.type == "item" and ends_with_place_kind(token.name):
            raise PhraseError(f'places are named by a plain noun or a number, unlike "{token.name}"')
        is_pronoun = token.type == "item" and token.name == "one"
        if is_pronoun or token.matches(_REFERENCE) or (token.matches("to|through") and is_between_ordinals):
            raise PhraseError(f'the reference "{token.name}" is ambiguous')


def _find_item_runs(tokens: list[Token]) -> list[list[int]]:
    runs: list[list[int]] = []
    for index, token in enumerate(tokens):
        if token.type == "item":
            if runs and all(gap.matches(_CONJUNCTION) for gap in tokens[runs[-1][-1] + 1 : index]):
                runs[-1].append(index)
            else:
                runs.append([index])
    return runs


def _find_locative_place(tokens: list[Token], last_item_index: int) -> int | None:
    for index in range(last_item_index + 1, len(tokens)):
        token = tokens[index]
        if token.type == "place" and any(word.matches(_LOCATIVE) for word in tokens[last_item_index:index]):
            return index
        if token.matches(",") and any(verb.matches("is|are") for verb in tokens[index + 1 : index + 2]):
            continue  # "A pie, along with a bun, is in the stove."
        if token.type != "word" or token.matches(f",|and|it|{_CLAUSE_BREAK}"):
            break
    return None


def _introduces_contents(tokens: list[Token], token_index: int, first_item_index: int) -> bool:
    """Return whether the place token starts a list of its contents, as in "X holds ..." or "In X there is ..."."""
    gap = tokens[token_index + 1 : first_item_index]
    if any(token.matches(f"and|{_CLAUSE_BREAK}") for token in gap):
        return False
    return any(token.matches(CONTAINMENT_VERBS) for token in gap) or (
        token_index > 0 and tokens[token_index - 1].matches(_LOCATIVE)
    )


def _count_first_list_items(tokens: list[Token], run: list[int]) -> int:
    """Return the length of the first of two adjacent lists. A list ends with the item after its "and"."""
    for count, (left, right) in enumerate(pairwise(run), start=1):
        gap = [token.name for token in tokens[left + 1 : right]]
        if "and" in gap:
            return count if (count == 1 and "," in gap) or count + 1 == len(run) else count + 1
    return len(run) - 1


def _find_subject_places(
    tokens: list[Token], last_index: int, places: dict[int, list[int]], consumed_indices: set[int]
) -> list[int]:
    """Return the place indices of "X and Y each hold", or only those of Y if the verb is singular."""
    place_indices = list(places[last_index])
    verb = next((token for token in tokens[last_index + 1 :] if not token.matches(",")), tokens[last_index])
    if verb.matches("each|both|all|hold|contain|have|house|store|respectively"):
        for index in range(last_index - 1, -1, -1):
            if index in places and index not in consumed_indices:
                place_indices = places[index] + place_indices
            elif not tokens[index].matches(",|and"):
                break
    return place_indices


def _find_object_places(tokens: list[Token], first_index: int, places: dict[int, list[int]]) -> list[int]:
    """Return the place indices of "... is in X and Y", or only those of X if a clause about Y follows."""
    remaining_tokens = tokens[first_index + 1 :]
    if all(token.type == "place" or token.matches(",|and|respectively") for token in remaining_tokens):
        return [place_index for index in places if index >= first_index for place_index in places[index]]
    return places[first_index]
