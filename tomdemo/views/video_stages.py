"""The rows of the Answer chart: the probabilities after each part of the method, and under other steerings."""

import numpy as np

from tomdemo.records.steering import OffsetTerm
from tomdemo.records.video import Probabilities, Reference, SteeredAnswer, VideoAnswer
from tomdemo.views.video_formatting import MODE_NAMES, get_evidence_name

TERM_NAMES: dict[OffsetTerm, str] = {
    "order": "second option order",
    "probes": "probes",
    "likelihood": "likelihood gain",
}
REFERENCE_NAMES: dict[Reference, str] = {
    "visual": "Visual direction alone",
    "paper": MODE_NAMES["paper"],
}


def collect_stages(result: VideoAnswer) -> dict[str, Probabilities]:
    """Each stage includes those before it, and the last is the answer."""
    stages = {f"No {get_evidence_name(result)}": result.without_video, "Unsteered": result.unsteered}
    if (steered := result.steered) is None:
        return stages
    if steered.steering.silenced and steered.silenced_only:
        stages["Head {}.{} silenced".format(*steered.steering.silenced)] = steered.silenced_only
    stages |= _accumulate_offsets(steered.silenced_only or result.unsteered, steered)
    name = "Steered"
    if steered.offsets:
        name = "Written into the heads"
    elif steered.steering.silenced and not steered.silenced_only:
        name = "Steered and silenced"
    if steered.without_visual:
        stages |= {name: steered.without_visual, "+ visual direction": steered.probabilities}
    else:
        stages[name] = steered.probabilities
    if steered.temperature != 1:
        stages["Calibrated for video"] = result.get_calibrated_probabilities()
    return stages


def collect_references(result: VideoAnswer) -> dict[str, Probabilities]:
    references = result.steered.references if result.steered else {}
    return {REFERENCE_NAMES[name]: probabilities for name, probabilities in references.items()}


def _accumulate_offsets(initial: Probabilities, steered: SteeredAnswer) -> dict[str, Probabilities]:
    """Add each term, times α, to the logits. This is arithmetic on the model's output, and no forward pass."""
    logits = np.log(np.maximum(list(initial.values()), np.finfo(float).tiny))
    stages = {}
    for term, offsets in steered.offsets.items():
        logits = logits + steered.steering.alpha * np.array(list(offsets.values()))
        stages[f"+ {TERM_NAMES[term]}"] = dict(
            zip(initial, np.exp(logits - np.logaddexp.reduce(logits)).tolist(), strict=True)
        )
    return stages
