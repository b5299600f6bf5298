"""Parse the sentences that state the agent's actions, and insert the implied steps."""

from dataclasses import replace
from itertools import takewhile

from tomdemo.errors import LimitError, RefusalError
from tomdemo.parsing.household.contents import qualify_with_room
from tomdemo.parsing.household.entities import Household, PhraseError
from tomdemo.parsing.household.lexicon import CLOSE, NEGATION, OPEN, TAKE
from tomdemo.parsing.household.mentions import OPEN_SPACE, Token, match_word
from tomdemo.parsing.household.rewriting import reorder_clauses
from tomdemo.records.base import Span
from tomdemo.records.search import Action, SearchStep

MAX_STEP_COUNT = 1000

_TOWARDS = r"to|towards?|into|for|direction|(?:approach|enter|re-?enter|reach|visit|revisit|near)(?:e?s|ed|ing)?"
_LOCATED = r"is|was|(?:start|stand|find)(?:s|ed|ing)?|begins?|began|stood|situated|located|initially|arrives?|stops?"
_PENDING = (
    r"about|verge|brink|cusp|poised|ready|yet|intent|intention|tries|reaching"
    r"|(?:prepar|intend|plan|aim|attempt|try|hop)(?:e|es|s|ed|ing|ning)?"
)
_REPEAT = r"repeat(?:s|ed|ing)?|likewise|same|process|pattern|routine"
_EACH = r"each|them|both"
_MANNER = r"and|then|\w+ly|up|out|it|in|inside|into|with"
_LIST_SEPARATOR = r",|and|then|\w+ly|followed|by|as|well|first|next|for|with"
_OBSERVE = r"sees?|saw|seeing|(?:find|notic|spot|discover|reveal)(?:e|es|s|ed|ing|ted|ting)?|found"


class ActionParser:
    """Tracks the agent's room and place, which resolve "it", "the cabinet" and "does the same"."""

    def __init__(self, household: Household) -> None:
        self.start_room: str | None = None
        self.steps: list[SearchStep] = []
        self.room: str | None = None
        self.assumptions: list[str] = []
        self._household = household
        self._place_index: int | None = None
        self._is_open = False

    def parse(self, tokens: list[Token]) -> None:
        """Append one sentence's actions to `steps`, or raise `PhraseError`."""
        tokens = reorder_clauses(tokens)
        if self._parse_open_each(tokens):
            return
        _check_references(tokens)
        is_parsed = False
        is_pending = False
        is_repeating = False
        is_moving = False
        index = 0
        while index < len(tokens):
            token = tokens[index]
            previous_token = tokens[max(index - 1, 0)]
            if token.matches(NEGATION):
                while index + 1 < len(tokens) and not tokens[index + 1].matches(",|;|but|before|then|he|she"):
                    index += 1
                    if tokens[index].matches("and") and _is_inflected(tokens[index + 1 :]):
                        if token.matches("never"):
                            raise PhraseError('the scope of "never" is ambiguous')
                        break  # In "does not take it and closes it", "closes" is not negated.
                is_parsed = True
            elif _contains_word(token, _PENDING) and not (
                token.matches("reaching") and _is_location_at(tokens, index + 1)
            ):
                is_pending = True
            elif token.matches(_OBSERVE) and self._is_open:
                index = self._parse_observation(tokens, index)
                is_parsed = True
            elif _contains_word(token, _REPEAT):
                is_repeating = True
                is_parsed = True
                if self._place_index is not None and self.steps[-1].action.verb == "approach":
                    self._open_and_close(token.span)
                    is_repeating = any(later.matches("with|for") for later in tokens[index : index + 3])
            elif token.matches(f"{OPEN}|{CLOSE}"):
                index = self._parse_open_close(tokens, index, is_pending)
                is_parsed = True
                is_pending = False
                is_repeating = False
                is_moving = False
            elif token.matches(TAKE):
                index = self._parse_take(tokens, index, is_pending)
                is_parsed = True
            elif _contains_word(token, f"{_TOWARDS}|{_LOCATED}"):
                is_moving = True
                is_repeating = is_repeating and not previous_token.matches(r"\w+(?:s|ing)|way")
            elif token.type == "room":
                self._parse_room_mention(token, previous_token, is_moving)
                is_parsed = True
            elif token.type == "place" and not previous_token.matches(r"from|past|(?:bypass|pass|ignor|skip)\w*"):
                if not (is_moving or is_repeating):
                    raise PhraseError(f"no supported action applies to the {token.name or 'place'}")
                for place_index in self._resolve_places(qualify_with_room(tokens, index)):
                    self._approach_place(place_index, token.span)
                    if is_repeating or _is_each_opened(tokens, index):
                        self._open_and_close(token.span)
                is_parsed = True
                is_repeating = is_repeating and _find_list_end(tokens, index) > index
            elif token.type == "item" and previous_token.matches(_TOWARDS):
                self._approach_place(self._find_item_surface(token), token.span)
                is_parsed = True
            elif token.type == "item" and self._household.has_item(token.name):
                raise PhraseError(f"no supported action applies to the {token.name}")
            index += 1
        if not is_parsed:
            raise PhraseError("it has no walk, open, close or take action")

    def _parse_open_each(self, tokens: list[Token]) -> bool:
        """Parse "She opens and closes each one" after several approach steps. Return whether it matched."""
        approach_steps = list(takewhile(lambda step: step.action.verb == "approach", reversed(self.steps)))[::-1]
        mentions = [token for token in tokens if token.type == "place" and (token.is_definite or token.ordinals)]
        open_token = next((token for token in tokens if token.matches(OPEN)), None)
        if len(approach_steps) < 2 or mentions or not open_token or not any(token.matches(_EACH) for token in tokens):
            return False
        if any(token.matches(NEGATION) or token.type == "room" for token in tokens):
            return False
        del self.steps[-len(approach_steps) :]
        for approach_step in approach_steps:
            self._append_step(approach_step)
            self._place_index = approach_step.action.place
            if self._place_index is not None and self._household.places[self._place_index].container:
                self._open_and_close(open_token.span)
        return True

    def _parse_observation(self, tokens: list[Token], verb_index: int) -> int:
        """Add the observed items to the open container, unless the sentence qualifies them further.

        Return the index of the last token consumed.
        """
        list_tokens = list(
            takewhile(lambda token: token.type == "item" or token.matches("and"), tokens[verb_index + 1 :])
        )
        end = verb_index + len(list_tokens)
        items = [token for token in list_tokens if token.type == "item"]
        remaining_tokens = tokens[end + 1 :]
        is_unqualified = (
            not remaining_tokens
            or tokens[end].matches("and")
            or remaining_tokens[0].matches(",|;|but|then|before|inside|there")
        )
        if self._place_index is not None and (
            is_unqualified or [token.name for token in remaining_tokens[:2]] == ["in", "it"]
        ):
            for item in items:
                self._household.add_item(self._place_index, item)
        return end

    def _open_and_close(self, span: Span) -> None:
        if self._place_index is None or not self._household.places[self._place_index].container:
            raise PhraseError("the container to open or close is ambiguous")
        self._add_container_step("open", span)
        self._add_container_step("close", span)

    def _parse_room_mention(self, token: Token, previous_token: Token, is_moving: bool) -> None:
        if previous_token.matches("from|exits?|exiting|leaves?|leaving|left|of") and not (
            is_moving and previous_token.matches("of")
        ):
            if self.start_room is None:
                self._enter_room(token.name, token.span)
        elif is_moving or previous_token.matches("in|through"):
            if self.start_room is None and previous_token.matches(_TOWARDS):
                raise RefusalError('The story does not say which room the agent starts in. Add "... is in the ...".')
            self._enter_room(token.name, token.span)
        elif token.name != self.room:
            raise PhraseError(f"no supported action applies to the {token.name}")

    def _parse_open_close(self, tokens: list[Token], first_index: int, is_pending: bool) -> int:
        """Apply a run of verbs such as "opens and closes" to the places after it, or else to the current place.

        Return the index of the last token consumed.
        """
        verbs = []
        index = first_index
        while index < len(tokens) and tokens[index].matches(f"{OPEN}|{CLOSE}|{_MANNER}"):
            if tokens[index].matches(f"{OPEN}|{CLOSE}"):
                verbs.append(tokens[index])
            index += 1
            if tokens[index - 1].matches("it"):
                tokens = tokens[:index]
        if index < len(tokens) and tokens[index].matches(_EACH):
            has_place_list = any(token.type == "place" for token in tokens[index : index + 3])
            if not has_place_list and self.steps and self.steps[-1].action.verb == "close":
                return index  # Each container was opened when it was approached.
            while has_place_list and tokens[index].type != "place":
                index += 1
        targets: list[tuple[int | None, Span]] = []
        while index < len(tokens) and tokens[index].type == "place":
            targets += [
                (place_index, tokens[index].span)
                for place_index in self._resolve_places(qualify_with_room(tokens, index))
            ]
            index += 1
            if _find_list_end(tokens, index - 1) >= index:
                index = next(i for i in range(index, len(tokens)) if tokens[i].type == "place")
        if not targets and index < len(tokens) and tokens[index].type == "item":
            if tokens[index].name not in ("door", "lid", "contents"):
                raise PhraseError(f'"{tokens[index].name}" is not a known container')
            index += 1
        for place_index, span in targets or [(self._place_index, tokens[index - 1].span)]:
            if place_index is None or not self._household.places[place_index].container:
                raise PhraseError("the container to open or close is ambiguous")
            self._approach_place(place_index, span, is_implied=True)
            for verb in verbs:
                step_span = (verb.span[0], span[1] if verb is verbs[-1] and targets else verb.span[1])
                self._add_container_step(
                    "open" if verb.matches(OPEN) else "close", step_span, is_finished=not is_pending
                )
        return index - 1

    def _parse_take(self, tokens: list[Token], verb_index: int, is_pending: bool) -> int:
        """Append the steps that take an item. Return the index of the last token consumed."""
        index = verb_index + 1
        if index < len(tokens) and tokens[index].matches("up|out"):
            index += 1
        if index < len(tokens) and tokens[index].matches("nothing|anything|steps"):
            return index
        token = tokens[min(index, len(tokens) - 1)]
        mentions = [earlier for earlier in tokens[:verb_index] if earlier.type == "item"]
        if token.matches("it") and mentions:
            token = replace(mentions[-1], span=token.span)
        if token.type != "item":
            raise PhraseError("the item to take is ambiguous")
        item = self._household.resolve_item_name(token.name)
        span = (tokens[verb_index].span[0], token.span[1])
        source = tokens[index + 1 : index + 3]
        if len(source) == 2 and source[0].matches("from|off|on|in") and source[1].type == "place":
            place_index = self._resolve_places(source[1])[0]
            index += 2
        elif self._place_index is not None and self._household.places[self._place_index].holds(item):
            place_index = self._place_index
        else:
            place_index = self._find_item_surface(token, create_missing=False)
        take_action = Action(verb="take", place=place_index, item=item)
        if not self._household.places[place_index].holds(item) or any(
            step.action == take_action for step in self.steps
        ):
            raise PhraseError(f"there is no {item} there to take")
        self._approach_place(place_index, span, is_implied=True)
        if self._household.places[place_index].container:
            self._add_container_step("open", span, is_implied=True)
        if not is_pending:
            self._append_step(SearchStep(action=take_action, span=span))
        return index

    def _resolve_places(self, token: Token) -> list[int]:
        if self._place_index is not None and not token.ordinals and token.is_definite:
            current_place = self._household.places[self._place_index]
            if current_place.kind == token.name and token.room in (None, current_place.room):
                return [self._place_index]
        return [self._household.resolve_place(token, ordinal, self.room) for ordinal in token.ordinals or [None]]

    def _find_item_surface(self, token: Token, create_missing: bool = True) -> int:
        """Return the index of the surface in the current room that holds the item.

        If there is none and `create_missing` is true, add the item to the room's open space.
        """
        household = self._household
        item = self._household.resolve_item_name(token.name)
        for place_index, place in enumerate(household.places):
            if place.room == self.room and not place.container and place.holds(item):
                return place_index
        if not create_missing or self.room is None:
            raise PhraseError(f"there is no {item} in view")
        place_index = household.add_place(self.room, OPEN_SPACE, None, token.span)
        household.add_item(place_index, token)
        self.assumptions.append(f'The story does not say where "{item}" is, so it is put in view in the {self.room}.')
        return place_index

    def _enter_room(self, room: str, span: Span, is_implied: bool = False) -> None:
        self._household.add_room(room, span)
        if self.start_room is None:
            self.start_room = room
        elif room != self.room:
            self._close_open_container(span)
            self._append_step(SearchStep(action=Action(verb="enter", room=room), span=span, implied=is_implied))
        if room != self.room:
            self.room = room
            self._place_index = None
            self._is_open = False

    def _approach_place(self, place_index: int, span: Span, is_implied: bool = False) -> None:
        if place_index != self._place_index:
            self._close_open_container(span)
            self._enter_room(self._household.places[place_index].room, span, is_implied=True)
            self._append_step(
                SearchStep(action=Action(verb="approach", place=place_index), span=span, implied=is_implied)
            )
            self._place_index = place_index
            self._is_open = False

    def _close_open_container(self, span: Span) -> None:
        """Append an implied close step if the agent leaves an open container."""
        if self._is_open:
            self._add_container_step("close", span, is_implied=True)

    def _add_container_step(self, verb: str, span: Span, is_finished: bool = True, is_implied: bool = False) -> None:
        if verb == "close":
            self._add_container_step("open", span, is_implied=True)
            self._append_step(
                SearchStep(action=Action(verb="close", place=self._place_index), span=span, implied=is_implied)
            )
            self._is_open = False
        elif not self._is_open:
            open_action = Action(verb="open", place=self._place_index)
            self._append_step(SearchStep(action=open_action, span=span, finished=is_finished, implied=is_implied))
            self._is_open = is_finished

    def _append_step(self, step: SearchStep) -> None:
        if len(self.steps) == MAX_STEP_COUNT:
            raise LimitError(f"The story has more than {MAX_STEP_COUNT:,} steps, which is the limit.")
        self.steps.append(step)


def _check_references(tokens: list[Token]) -> None:
    for token in tokens:
        if token.is_definite and token.matches("next|last|other|remaining|former|latter"):
            raise PhraseError(f'the reference "the {token.name}" is ambiguous')


def _is_inflected(remaining_tokens: list[Token]) -> bool:
    return any(token.matches(r"\w+(?:s|ed)|went|took|shut") for token in remaining_tokens[:1])


def _is_location_at(tokens: list[Token], index: int) -> bool:
    return any(token.type in ("place", "room") for token in tokens[index : index + 1])


def _contains_word(token: Token, pattern: str) -> bool:
    """Return whether `pattern` matches a word token, or a word of an item such as "the same process"."""
    return token.type in ("word", "item") and any(match_word(pattern, word) for word in token.name.split())


def _find_list_end(tokens: list[Token], token_index: int) -> int:
    """Return the index of the last place token in the list that contains `token_index`."""
    for index in range(token_index + 1, len(tokens)):
        if tokens[index].type == "place":
            token_index = index
        elif not tokens[index].matches(_LIST_SEPARATOR):
            break
    return token_index


def _is_each_opened(tokens: list[Token], token_index: int) -> bool:
    """Return whether a list of places is followed by "opening and closing each" or "repeating the process"."""
    remaining_tokens = tokens[_find_list_end(tokens, token_index) + 1 :]
    for index, token in enumerate(remaining_tokens):
        if token.matches(OPEN):
            has_place_list = _find_list_end(tokens, token_index) > token_index and any(
                word.matches("which") for word in remaining_tokens[:index]
            )
            return has_place_list or any(later.matches(_EACH) for later in remaining_tokens[index : index + 5])
        if _contains_word(token, _REPEAT):
            return not any(later.matches("with|for") for later in remaining_tokens[index : index + 3])
        if token.type == "place" or token.matches(_TOWARDS):
            break
    return False
