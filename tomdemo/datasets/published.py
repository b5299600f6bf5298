"""Convert ToMi's and MuMA-ToM's published files to rows in tomdemo's case format."""

import hashlib
import re
from typing import Any

from tomdemo.errors import RefusalError

Row = dict[str, Any]
_TOMI_QUESTION = re.compile(r"^\d+ ([^\t\n]+\?)\t(\S+).*$", re.M)
_NOUN = r"[\w-]+"
_CONTAINER_WITH_ROOM = re.compile(rf"(?:is in|to) the ({_NOUN})\.[\s\d]+The \1 is in the")
_BYTES_LITERAL = re.compile(r"""\s*b(['"])(.*?)\1?\s*""", re.S)
_ESCAPE = re.compile(r"""(?:\\x[0-9a-fA-F]{2})+|\\[nrt\\'"]""")
_TOMI_TASKS = {"think": "second-order", "beginning": "memory", "really": "reality", "look": "first-order"}


def parse_tomi_rows(text: str) -> list[Row]:
    """Parse numbered sentences followed by a question, a tab and its answer. Other text gives no rows."""
    text = text.replace("\xa0", " ")
    rows = []
    start = 0
    for match in _TOMI_QUESTION.finditer(text):
        rows.append({"story": text[start : match.start()].strip(), "question": match[1], "answer": match[2]})
        start = match.end()
    return rows


def convert_tomi_row(row: Row) -> Row | None:
    """Return a ToMi row with its story's containers as `options`, or None if `row` does not have ToMi's form."""
    story = _add_container_rooms(str(row["story"]).strip())
    question = str(row.get("question", ""))
    containers = row.get("containers")
    if not isinstance(containers, list):
        containers = list(dict.fromkeys(_CONTAINER_WITH_ROOM.findall(story)))
        if len(containers) < 2 or "where" not in question.casefold():
            return None
    return row | {
        "story": story,
        "options": containers,
        "question_type": next((task for word, task in _TOMI_TASKS.items() if word in question), "other"),
        "group": hashlib.sha256("".join(story.split()).encode()).hexdigest()[:12],
    }


def _add_container_rooms(story: str) -> str:
    """ToMi's first release omits which room each container is in. It is always the mover's."""
    mover = re.search(rf"(?<![\w-])({_NOUN}) moved the", story)
    room = mover and re.search(rf"\b{mover[1]} (?:entered|is in) the ({_NOUN})", story)
    if _CONTAINER_WITH_ROOM.search(story) or not room:
        return story
    placement = rf"(?:The {_NOUN} is in|moved the {_NOUN} to) the ({_NOUN})\."
    return re.sub(placement, rf"\g<0> The \1 is in the {room[1]}.", story)


def is_muma(document: Any) -> bool:
    return isinstance(document, dict) and any(
        isinstance(value, dict) and "questions" in value for value in document.values()
    )


def parse_muma_rows(episodes: Row) -> list[Row | RefusalError]:
    """Return a row for each question, or one error for each malformed episode."""
    rows: list[Row | RefusalError] = []
    for name, episode in episodes.items():
        try:
            description = _decode_bytes_literal(episode["description"])
            rows += [
                {
                    "id": f"{name}-{number}",
                    "question": f"{description}\n\n{question}",
                    "answer": episode.get("answers", {}).get(number, "")[:1],
                    "task": episode.get("labels", {}).get(number),
                    "group": name,
                }
                for number, question in episode["questions"].items()
            ]
        except LookupError, TypeError, AttributeError:
            rows.append(RefusalError(f'Episode {name} needs a "description" and numbered "questions".'))
    return rows


def _decode_bytes_literal(text: str) -> str:
    """Return the content of a description saved as `b'...'`, and other text unchanged.

    Python's parser rejects some of them, for an unescaped quote, a non-ASCII character or a missing closing quote.
    """

    def decode_escape(match: re.Match[str]) -> str:
        return match[0].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")

    literal = _BYTES_LITERAL.fullmatch(text)
    return _ESCAPE.sub(decode_escape, literal[2]) if literal else text
