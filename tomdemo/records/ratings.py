"""Human ratings and their correlation with the models' probabilities."""

from dataclasses import dataclass
from typing import Literal, get_args

from tomdemo.records.base import Id, ModelInfo, Record
from tomdemo.records.grid import Grid
from tomdemo.records.parameters import GRID_MODELS
from tomdemo.records.plan import Policy

Scale = tuple[float, float]
"""The minimum and maximum of a rating scale."""
Target = Literal["option", "desire", "belief"]
"""What a measure is compared with: an option's posterior or, on a grid, an expected utility or an initial belief."""
SweepValue = float | str
MODEL_NAMES: tuple[str, ...] = (*GRID_MODELS, *get_args(Policy), "visiontom", "unsteered")
"""The built-in models that ratings can be compared with."""
FITTED_MODEL = "fitted"
DEFAULT_FOLD_COUNT = 10
SPLIT_COUNT = 200
"""The number of random splits of the participants behind a reliability."""


class ColumnMapping(Record):
    """The column that has each role in a table. None selects the column with the role's name, and "" selects none.

    `wide` is a pattern for the names of the rating columns in wide form, such as "{case}_{option}". The columns in
    `ignored` never match it.
    """

    case: str | None = None
    option: str | None = None
    rating: str | None = None
    step: str | None = None
    participant: str | None = None
    measure: str | None = None
    condition: str | None = None
    wide: str | None = None
    ignored: tuple[str, ...] = ()


COLUMN_ROLES = ("case", "option", "rating", "participant", "measure", "step", "condition")


@dataclass(frozen=True, slots=True)
class Rating:
    """A rating in a report that predates `RatingColumns`. With no `step` it was given at the end."""

    case: str
    option: str
    rating: float
    step: int | None = None
    participant: str | None = None


class RatingColumns(Record):
    """A table of ratings by column. Each rating has an index into `cells`, and one into `participants` or else -1.

    A cell is (measure, case, option, step), as in the file. With no step it was rated at the end.
    """

    cells: list[tuple[str, str, str, int | None]]
    participants: list[str]
    cell_indices: list[int]
    participant_indices: list[int]
    values: list[float]


class Point(Record):
    """People's value for an option at a step, and each model's prediction of it."""

    case: str
    option: str
    step: int
    people: float
    raters: int
    models: dict[str, float]


class RatedCase(Record):
    """A rated case's run, with each policy's posterior [step][option] and its method description.

    `policy_runs` names the run for each policy that `run` lacks and another run scored on the same inputs. On a grid,
    `grid_means` are as `GridResult.means`.
    """

    run: Id
    options: dict[str, str]
    posteriors: dict[str, list[list[float]]]
    methods: dict[str, str]
    policy_runs: dict[str, Id] = {}
    models: tuple[ModelInfo, ...] = ()
    condition: str | None = None
    grid: Grid | None = None
    grid_means: dict[str, list[list[float]]] = {}

    @property
    def last_step(self) -> int:
        return len(next(iter(self.posteriors.values()))) - 1


class Correlation(Record):
    """Pearson's r, which is None if a side is constant, and its 95% bootstrap interval."""

    r: float | None
    interval: tuple[float, float] | None
    points: int


class PairedTest(Record):
    """`first`'s r minus `second`'s, on the points that both predict. `adjusted_p` is Holm's, over a measure's pairs."""

    first: str
    second: str
    difference: float
    interval: tuple[float, float]
    p: float
    adjusted_p: float


class ModelSource(Record):
    """Where a model's predictions came from, if not from the scores in the rated runs."""

    kind: Literal["computed", "user", "imported", "fitted"]
    description: str


class Fold(Record):
    """The held-out cases, and the index of the setting that was selected without them."""

    cases: tuple[str, ...]
    setting_index: int


class Sweep(Record):
    """`correlations` [measure][setting] are on all the cases, so that of `best_index` is optimistic."""

    model: str
    settings: list[dict[str, SweepValue]]
    correlations: dict[str, list[float | None]]
    best_index: int
    folds: tuple[Fold, ...]


class MeasureAgreement(Record):
    """`reliability` is the split-half correlation between participants, after Spearman and Brown's correction.

    `measure` is "" if the file names none. `used_rating_count` ratings contribute to `points`. That count is None in
    reports from release 0.4.0 or earlier, where it is the sum of the points' `raters`.
    """

    measure: str = ""
    target: Target = "option"
    scale: str
    resampled: str
    used_rating_count: int | None = None
    participant_count: int = 0
    points: tuple[Point, ...]
    correlations: dict[str, Correlation]
    paired_tests: tuple[PairedTest, ...] = ()
    reliability: float | None

    @property
    def noise_ceiling(self) -> float | None:
        """The highest r that any model could be expected to reach against these means."""
        return None if self.reliability is None else float(max(self.reliability, 0) ** 0.5)


class Agreement(MeasureAgreement):
    """The inherited fields are those of the file's first measure. `ratings` has every rating that is not missing."""

    kind: Literal["ratings"] = "ratings"
    source: str
    ratings: RatingColumns | tuple[Rating, ...]
    cases: dict[str, RatedCase]
    other_measures: tuple[MeasureAgreement, ...] = ()
    model_sources: dict[str, ModelSource] = {}
    sweep: Sweep | None = None
    resample_count: int = 2000
    warnings: tuple[str, ...] = ()

    @property
    def measures(self) -> dict[str, MeasureAgreement]:
        return {measure.measure: measure for measure in (self, *self.other_measures)}

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys(name for measure in self.measures.values() for name in measure.correlations))
