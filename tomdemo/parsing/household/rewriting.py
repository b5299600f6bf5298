"""Rewrite a sentence's tokens into the canonical forms that the parsers accept, preserving spans."""

from dataclasses import replace

from tomdemo.parsing.household.mentions import CONTAINERS, CONTAINMENT_VERBS, NOUN, Token, match_word

_ELLIPSIS_WORDS = frozenset(("another", "one", "other", "does", "do"))
_LOOK = r"(?:look|peek|peer|glanc|glance)(?:s|ed|ing)?"
_SEARCH = r"search(?:es|ed|ing)?"
_SEARCH_THROUGH = rf"{_LOOK}|{_SEARCH}|rummag(?:e|es|ed|ing)"
_NOT_AN_ITEM = (
    r"\w{3,}ly|empty|nothing|anything|well|items|things|among|another|one|so|does|like|same|rest|latter|former|others?"
)


def normalize_verbs(tokens: list[Token]) -> list[Token]:
    """Rewrite "looks in", "has a look in", "rummages through" and "searches" before a place as "opens"."""
    result: list[Token] = []
    for token, next_token in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
        if not (next_token.type == "place" or next_token.name in ("in", "inside", "into")):
            result.append(token)
            continue
        is_look_noun = token.type == "item" and match_word(rf"(?:(?:quick|brief|good|close) )?{_LOOK}", token.name)
        if (is_look_noun or token.matches(_LOOK)) and next_token.matches("in|inside|into"):
            if result and result[-1].matches("has|have|had|having|tak(?:e|es|ing)|took"):
                result.pop()
            token = replace(token, type="word", name="opens")
        elif token.matches(_SEARCH) and next_token.type == "place":
            token = replace(token, name="opens")
        elif token.matches("through") and next_token.type == "place" and result and result[-1].matches(_SEARCH_THROUGH):
            token = replace(result.pop(), name="opens")
        result.append(token)
    return result


def reorder_clauses(tokens: list[Token]) -> list[Token]:
    """Rewrite "Before B, A", "B after A" and "to B via A" as "A, B"."""
    for index, token in enumerate(tokens[:-1]):
        if not token.matches("before|after|via|through"):
            continue
        comma = replace(token, name=",")
        end = next((i for i in range(index + 1, len(tokens)) if tokens[i].matches(",|;")), len(tokens))
        starts_clause = tokens[index + 1].matches(r"\w+ing|s?he")
        if index == 0 and token.matches("before") and starts_clause:
            return [*tokens[end + 1 :], comma, *tokens[1:end]]
        if index > 0 and token.matches("after") and starts_clause and not tokens[index - 1].matches(",|and|then"):
            start = max((i + 1 for i in range(index) if tokens[i].matches(",|;")), default=0)
            return [*tokens[:start], *tokens[index + 1 : end], comma, *tokens[start:index], *tokens[end:]]
        if token.matches("via|through") and tokens[index + 1].type == "room":
            destination_index = next((i for i in range(index - 1, -1, -1) if not tokens[i].matches(",|by|passing")), 0)
            if (
                destination_index > 0
                and tokens[destination_index].type == "room"
                and tokens[destination_index - 1].matches("to|towards?")
            ):
                return [
                    *tokens[:destination_index],
                    tokens[index + 1],
                    comma,
                    tokens[destination_index],
                    *tokens[index + 2 :],
                ]
    return tokens


def tag_bare_items(tokens: list[Token]) -> list[Token]:
    """Convert nouns with no determiner, as in "holds rice, olive oil and a bowl", to item tokens."""
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        if tokens[index].type != "word":
            result.append(tokens[index])
            index += 1
            continue
        end = index
        while end < len(tokens) and end - index < 3 and tokens[end].matches(NOUN):
            end += 1
        words = [token.name for token in tokens[index:end]]
        if (
            words
            and (end == len(tokens) or tokens[end].matches(",|and|in|inside|on"))
            and _expects_list_item(result)
            and not any(match_word(_NOT_AN_ITEM, word) for word in words)
        ):
            result.append(Token("item", " ".join(words), (tokens[index].span[0], tokens[end - 1].span[1])))
            index = end
        else:
            result.append(tokens[index])
            index += 1
    return result


def expand_ellipses(tokens: list[Token]) -> list[Token]:
    """Insert the items that are elided in "... and another in Y" and "..., as does Y"."""
    if _ELLIPSIS_WORDS.isdisjoint(token.name for token in tokens):
        return tokens
    result: list[Token] = []
    elided_items: list[Token] = []
    for index, token in enumerate(tokens):
        next_token = tokens[min(index + 1, len(tokens) - 1)]
        is_item_anaphor = (token.matches("another|one") and next_token.matches("is|in|inside|on")) or (
            token.type == "item" and token.name == "one" and not token.is_definite
        )
        if is_item_anaphor and (item := _find_last_mention(result, "item")):
            token = replace(item, count=1, span=token.span)
        elif token.matches("other") and next_token.matches(CONTAINMENT_VERBS):
            place = _find_last_mention(result, "place")
            if place and place.name not in CONTAINERS:
                token = replace(place, span=token.span)  # Surfaces of one kind in a room are one place.
        elif index > 0 and token.matches("does|do") and tokens[index - 1].matches("as|so"):
            last_place_index = max((i for i, earlier in enumerate(result) if earlier.type == "place"), default=0)
            elided_items = [earlier for earlier in result[last_place_index:] if earlier.type == "item"]
            continue
        result.append(token)
        if token.type == "place":
            result += elided_items
    return result


def _find_last_mention(tokens: list[Token], token_type: str) -> Token | None:
    return next((token for token in reversed(tokens) if token.type == token_type and token.name), None)


def _expects_list_item(preceding_tokens: list[Token]) -> bool:
    words = [token for token in preceding_tokens if not token.matches(",|and|with")]
    if [token.name for token in preceding_tokens[-2:]] in (["there", "is"], ["there", "are"]):
        return True
    return bool(words) and (words[-1].type == "item" or words[-1].matches(f"{CONTAINMENT_VERBS}|there's"))
