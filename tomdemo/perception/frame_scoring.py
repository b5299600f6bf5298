"""Score each option as the video model's reply and by the image matcher, on each growing prefix of the frames."""

import re
from collections.abc import Sequence

import numpy as np

from tomdemo.backends.reply_scoring import ReplyChoice, score_replies
from tomdemo.perception.sightings import MatchFunction
from tomdemo.progress import Progress
from tomdemo.records.frame_evidence import PrefixScores
from tomdemo.records.steering import Task
from tomdemo.records.video import Scene
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.world.motions import extract_verb_phrase, is_verb_phrase

_QUESTIONS: dict[Task, str] = {
    "goal": "What is the person trying to do?",
    "belief": "What does the person believe?",
    "actions": "What will the person do next?",
}
_YES_OR_NO = re.compile(r"(?:yes|no|true|false)\b(?! \w)", re.I)
_VERB_PHRASE_PREFIXES: dict[Task, str] = {"goal": "The person is trying to", "actions": "The person will"}


def score_prefixes(
    cache: VideoContextCache, scene: Scene, choice: ReplyChoice, match_hands: MatchFunction, progress: Progress
) -> tuple[PrefixScores, ...]:
    """Each option is scored on its own, so their order and letters have no effect. No narration is read."""
    model = cache.model

    def compute_scores() -> tuple[PrefixScores, ...]:
        indices, contexts = zip(*model.list_prefix_contexts(cache.get_video_context(scene, progress)), strict=True)
        progress("Scoring the options on each prefix of the video")
        ((baseline,),) = score_replies(model, [model.empty_context], [choice], is_constrained=False)
        scores = score_replies(model, contexts, [choice], is_constrained=False)
        matches = np.concatenate([match_hands(frame, descriptions) for frame in scene.frames])
        return tuple(
            PrefixScores(
                time=scene.frames[index].time,
                gains=(own - baseline).double().round(decimals=4).tolist(),
                matches=matches[: index + 1].mean(0).round(4).tolist(),
            )
            for index, (own,) in zip(indices, scores, strict=True)
        )

    descriptions = describe_candidates(choice)
    cache.load_frames(scene)  # It saves the thumbnails, which the matcher reads.
    return cache.get_or_compute(("prefixes", scene.clip, scene.frames, choice), compute_scores)


def describe_candidates(choice: ReplyChoice) -> list[str]:
    """Return the text of each option for the image matcher, which cannot tell "yes" from "no"."""
    if any(map(_YES_OR_NO.match, choice.candidates)):
        return [choice.question] * len(choice.candidates)
    return [f"{'a person trying to ' if choice.reply_prefix else ''}{text}." for text in choice.candidates]


def build_reply_choice(question: str, options: Sequence[str], task: Task) -> ReplyChoice:
    """Options that are all verb phrases continue one sentence. Any others are whole replies.

    `question` is asked only where the options mean nothing without it.
    """
    if any(map(_YES_OR_NO.match, options)):
        return ReplyChoice(question, "", tuple(text.capitalize() for text in options))
    if task in _VERB_PHRASE_PREFIXES and all(map(is_verb_phrase, options)):
        phrases = [extract_verb_phrase(option) for option in options]
        candidates = tuple(f"{phrase[:1].lower()}{phrase[1:]}" for phrase in phrases)
        return ReplyChoice(_QUESTIONS[task], _VERB_PHRASE_PREFIXES[task], candidates)
    return ReplyChoice(
        _QUESTIONS[task], "", tuple(f"{text[:1].upper()}{text[1:]}".rstrip(". ") or text for text in options)
    )
