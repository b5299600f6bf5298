"""Read cases from a story file, JSON, JSON Lines or a benchmark's own files."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from pydantic import ValidationError

from tomdemo.datasets.case_statements import STATEMENT_FIELDS, normalise_statement_field
from tomdemo.datasets.egotom import parse_egotom_cases
from tomdemo.datasets.published import convert_tomi_row, is_muma, parse_muma_rows, parse_tomi_rows
from tomdemo.errors import RefusalError, format_validation_error
from tomdemo.files import read_text
from tomdemo.parsing.grid import DESIRE_QUESTION
from tomdemo.parsing.options import format_case_text, has_options
from tomdemo.records.case import Case, Entry

TABLE_SUFFIXES = (".csv", ".tsv")
CASE_FILE_SUFFIXES = (".json", ".jsonl", *TABLE_SUFFIXES)
_NESTING_ERROR = "The JSON is nested too deeply; the limit is about 900 levels."
_MMTOM_FIELDS = {"question_type": "task", "episode": "group"}


VideoSource = Path | Mapping[str, Path] | None
"""A directory of videos, or the only permitted paths by file name. None selects the case file's directory."""


def read_cases(path: Path, videos: VideoSource = None) -> list[Entry]:
    """Return an entry for each row. An invalid row's entry holds its error, and an invalid file raises it."""
    suffix = path.suffix.lower()
    if suffix not in (".txt", ".md", *CASE_FILE_SUFFIXES):
        raise RefusalError(f"{path.name} is not a story (.txt, .md) or a file of cases (.json, .jsonl, .csv).")
    text = read_text(path)
    if suffix == ".txt" and (rows := parse_tomi_rows(text)):
        return [_parse_entry(row, f"{path.stem}-{number}") for number, row in enumerate(rows, start=1)]
    if suffix in (".txt", ".md"):
        return [(path.stem, Case(id=path.stem, question=text))]
    entries = (
        parse_egotom_cases(text, path.name, bool(videos))
        if suffix in TABLE_SUFFIXES
        else parse_json_cases(text, path.stem)
    )
    return [(name, _resolve_video(case, path.parent if videos is None else videos)) for name, case in entries]


def parse_json_cases(text: str, name: str) -> list[Entry]:
    """Parse one object, an array of objects, or JSON Lines, which MMToM-QA distributes with a .json suffix."""
    document = _decode_json(text)
    if isinstance(document, RefusalError):
        rows = [(number, _decode_json(line)) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
        if text.lstrip().startswith("[") or not any(isinstance(row, dict) for _, row in rows):
            raise RefusalError(f"{name}: {document}")
    else:
        document = parse_muma_rows(document) if is_muma(document) else document
        rows = list(enumerate(document if isinstance(document, list) else [document], start=1))
    if not rows:
        raise RefusalError(f"{name} has no cases.")
    return [_parse_entry(row, f"{name}-{number}") for number, row in rows]


def _decode_json(text: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        return RefusalError(_NESTING_ERROR)
    except ValueError as error:
        return RefusalError(f"Not valid JSON: {error}.")


def has_only_grids(entries: Iterable[Entry]) -> bool:
    """Whether at least one of `entries` is a valid case, and each valid case has a grid."""
    cases = [case for _, case in entries if isinstance(case, Case)]
    return bool(cases) and all(case.grid for case in cases)


def _parse_entry(row: Any, default_id: str) -> Entry:
    if not isinstance(row, dict):
        return default_id, row if isinstance(row, RefusalError) else RefusalError("A case must be a JSON object.")
    try:
        json.dumps(row, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        return default_id, RefusalError("The case has half of a \\u escape pair, as from a cut-off emoji.")
    except RecursionError:
        return default_id, RefusalError(_NESTING_ERROR)
    fields = {key.strip().lower(): value for key, value in row.items() if value not in (None, "")}
    try:
        if "video" in fields:  # A video's "events" are its annotations, which inference must not read.
            fields.pop("events", None)
        fields |= {key: normalise_statement_field(fields[key], key) for key in STATEMENT_FIELDS if key in fields}
        fields = _assemble_question(fields)
    except RefusalError as error:
        return str(fields.get("id", default_id)), error
    if "question_type" in fields and isinstance(fields.get("end_time"), int):
        fields["last_step"] = fields["end_time"]
    fields = {"id": default_id} | {_MMTOM_FIELDS.get(key, key): value for key, value in fields.items()}
    try:
        case = Case.model_validate(fields)
    except ValidationError as error:
        return str(fields["id"]), RefusalError(format_validation_error(error))
    return case.id, case


def _assemble_question(fields: dict[str, Any]) -> dict[str, Any]:
    """Return `fields` with its `story` and its list of `options` or `choices` merged into `question`."""
    if "grid" in fields and ("options" in fields or "choices" in fields):
        fields = {"question": DESIRE_QUESTION} | fields
    question = fields.get("question", "")
    if not isinstance(question, str):
        raise RefusalError('"question" must be a string.')
    if isinstance(fields.get("story"), list):
        fields = fields | {"story": "\n".join(map(str, fields["story"]))}
    is_lettered = bool(question.strip()) and has_options(question)
    options = None if is_lettered else fields.get("options", fields.get("choices"))
    may_be_tomi = "story" in fields and "events" not in fields and not (is_lettered or options)
    if may_be_tomi and (tomi_fields := convert_tomi_row(fields)):
        fields = tomi_fields
        options = fields["options"]
    text = "\n".join(str(fields[key]) for key in ("story", "question") if key in fields)
    if not (options and text):
        return fields | {"question": text} if text else fields
    if not isinstance(options, list) or any(isinstance(option, dict | list) for option in options):
        raise RefusalError('"options" or "choices" must be a list of strings.')
    options = list(map(str, options))
    if str(fields.get("answer")) in options[: len(ascii_lowercase)]:
        fields = fields | {"answer": ascii_lowercase[options.index(str(fields["answer"]))]}
    return fields | {"question": format_case_text(text, "\n".join(" ".join(option.split()) for option in options))}


def _resolve_video(case: Case | RefusalError, videos: Path | Mapping[str, Path]) -> Case | RefusalError:
    if isinstance(case, RefusalError) or case.video is None:
        return case
    video_path = videos / case.video if isinstance(videos, Path) else videos.get(case.video.name)
    return (
        case.model_copy(update={"video": video_path})
        if video_path
        else RefusalError(f"{case.video.name} was not uploaded.")
    )
