"""The tables of the presets' requirements and scores."""

from collections.abc import Sequence
from pathlib import Path

from tomdemo.records.presets import PresetOffer, PresetScore
from tomdemo.views.tables import Table


def build_offer_table(offers: Sequence[PresetOffer]) -> Table:
    """The first offer is the default preset. The others list only the models that it lacks."""
    default_names = offers[0].requirements.model_names if offers[0].requirements else ()
    rows = [["Preset", "Models", "Memory", "Download", "On this machine"]]
    for offer in offers:
        cells = ["", "", ""]
        if requirements := offer.requirements:
            names = [name for name in requirements.model_names if offer is offers[0] or name not in default_names]
            cells = [
                ", ".join(Path(name).name for name in names),
                _format_gigabytes(requirements.memory_bytes),
                "" if offer.refusal else _format_gigabytes(requirements.download_bytes),
            ]
        rows.append([Path(offer.name).name, *cells, "In use" if offer.is_current else offer.refusal or "It fits"])
    return rows


def build_score_table(offers: Sequence[PresetOffer]) -> Table:
    """Return a column for each preset that has been scored, or no rows if there is none."""
    if not (scored := [offer for offer in offers if offer.scores]):
        return []
    rows = zip(*(offer.scores for offer in scored), strict=True)
    return [
        ["Bundled cases", *(Path(offer.name).name for offer in scored)],
        *([scores[0].label, *map(_format_score, scores)] for scores in rows),
    ]


def format_offer_action(offer: PresetOffer) -> str | None:
    """Return the label of the offer's button, or None if there is nothing to do."""
    name = Path(offer.name).name
    if offer.refusal or offer.requirements is None:
        return None
    if offer.is_current:
        return None if offer.scores else f"Score {name}"
    download_bytes = offer.requirements.download_bytes
    return f"Use {name} (download {_format_gigabytes(download_bytes)})" if download_bytes else f"Use {name}"


def _format_gigabytes(byte_count: int) -> str:
    return f"{byte_count / 1e9:.1f} GB" if byte_count else "None"


def _format_score(score: PresetScore) -> str:
    accuracy = score.accuracy
    low, high = accuracy.interval
    return f"{accuracy.right} of {accuracy.total} ({low:.0%} to {high:.0%}), {score.seconds_per_question:.1f} s each"
