"""Parse settings that are typed as "name=value; name=value"."""

import re

from pydantic import TypeAdapter

from tomdemo.errors import RefusalError
from tomdemo.records.ratings import SweepValue, Target

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.I)


def parse_assignments(text: str, example: str) -> dict[str, str]:
    """Return the values by name. Semicolons or newlines separate them, and `example` is for the error message."""
    assignments = {}
    for part in filter(str.strip, re.split(r"[;\n]", text)):
        name, separator, value = map(str.strip, part.partition("="))
        if not (name and separator) or "=" in value:
            raise RefusalError(f'"{part.strip()[:80]}" is not one name=value pair. Write it as in "{example}".')
        if name in assignments:
            raise RefusalError(f'"{name[:80]}" is given twice.')
        assignments[name] = value
    return assignments


def parse_sweep(text: str) -> dict[str, list[SweepValue]]:
    """Return each parameter's values in text such as "beta=1, 2.5, 5; beliefs=sampled, graded"."""
    return {
        name: [float(word) if _NUMBER.fullmatch(word) else word for word in re.findall(r"[^\s,]+", values)]
        for name, values in parse_assignments(text, "beta=1, 2.5, 5; step_cost=0.3, 1").items()
    }


def parse_targets(text: str) -> dict[str, Target]:
    """Return what each measure in text such as "liking=desire; expectation=belief" is compared with."""
    return TypeAdapter(dict[str, Target]).validate_python(parse_assignments(text, "liking=desire"))
