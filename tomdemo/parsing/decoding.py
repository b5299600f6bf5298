"""Token-by-token decoding of one parse, constrained to the statement notation."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from random import Random

from tomdemo.parsing.notation import END_OF_LINE, list_next_units, parse_statements
from tomdemo.records.statements import Line, LineRole

EncodedUnit = tuple[str, tuple[int, ...]]
TEMPERATURE = 0.8


class ConstrainedDecoder:
    """Decodes greedily if `rng` is None, and otherwise samples at `TEMPERATURE`.

    `allowed_token_ids` lists the valid next token ids, and is empty once `parsed_lines` holds every parsed line.
    """

    allowed_token_ids: list[int]
    _confidence: float
    _token_generator: Generator[list[int], int]

    def __init__(
        self, lines: Sequence[Line], nouns: list[str], encode_unit: Callable[[str], tuple[int, ...]], rng: Random | None
    ) -> None:
        self._lines = lines
        self._nouns = nouns
        self._encode_unit = encode_unit
        self._rng = rng
        self.parsed_lines: list[Line] = []
        self._begin_line()

    def select_token(self, probabilities: Sequence[float]) -> int:
        """Select and return a token id. `probabilities[i]` is the probability of `allowed[i]`."""
        if self._rng:
            (index,) = self._rng.choices(
                range(len(probabilities)), [probability ** (1 / TEMPERATURE) for probability in probabilities]
            )
        else:
            index = probabilities.index(max(probabilities))
        token = self.allowed_token_ids[index]
        self._confidence = min(self._confidence, probabilities[index])
        self.allowed_token_ids = self._token_generator.send(token)
        if not self.allowed_token_ids:
            line = self._lines[len(self.parsed_lines)]
            statements = parse_statements(" ".join(self._units), line.role)
            self.parsed_lines.append(
                line.model_copy(update={"statements": statements, "confidence": round(self._confidence, 3)})
            )
            if len(self.parsed_lines) < len(self._lines):
                self._begin_line()
        return token

    def _begin_line(self) -> None:
        self._units = list[str]()
        self._confidence = 1.0
        self._token_generator = self._generate_allowed_tokens(self._lines[len(self.parsed_lines)].role)
        self.allowed_token_ids = next(self._token_generator)

    def _generate_allowed_tokens(self, role: LineRole) -> Generator[list[int], int]:
        """Yield the valid next token ids and receive the selected one. Append each complete unit to `_units`."""
        branches = self._get_initial_branches([], role)
        next_unit_branches = dict[int, list[EncodedUnit]]()
        complete_unit = ""
        while complete_unit != END_OF_LINE:
            token = yield list(next_unit_branches | branches)
            if token not in branches:
                self._units.append(complete_unit)
            candidates = (next_unit_branches | branches)[token]
            complete_unit = next((unit for unit, remaining_tokens in candidates if not remaining_tokens), "")
            branches = _group_by_first_token(candidates)
            next_unit_branches = (
                self._get_initial_branches([*self._units, complete_unit], role)
                if complete_unit not in ("", END_OF_LINE)
                else {}
            )
        yield []

    def _get_initial_branches(self, units: Sequence[str], role: LineRole) -> dict[int, list[EncodedUnit]]:
        return _group_by_first_token(
            (unit, self._encode_unit(unit)) for unit in list_next_units(units, role, self._nouns)
        )


def _group_by_first_token(encoded_units: Iterable[EncodedUnit]) -> dict[int, list[EncodedUnit]]:
    branches = defaultdict(list)
    for unit, tokens in encoded_units:
        if tokens:
            branches[tokens[0]].append((unit, tokens[1:]))
    return branches
