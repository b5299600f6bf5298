"""A video language model in this process as the perceiver. Its verb and location are decoded under constraints.

Its reliability is unmeasured, so an observation's confidence is the model's own probability of it.
"""

import re

import torch

from tomdemo.backends.generation import generate_batch
from tomdemo.backends.reply_scoring import ReplyChoice, score_replies
from tomdemo.backends.video_model import VideoModel
from tomdemo.perception.facts import extract_noun_phrase
from tomdemo.perception.vocabulary import load_vocabulary
from tomdemo.progress import Progress
from tomdemo.records.timeline import EVENT_ACTIONS, Observation
from tomdemo.video.frames import FrameArray

MAX_OBJECT_TOKEN_COUNT = 6
MAX_OBJECT_WORD_COUNT = 3
_ACTION_QUESTION = f"What does the person do? Use one of these verbs: {', '.join(EVENT_ACTIONS.values())}."


@torch.inference_mode()
def observe_window(model: VideoModel, pixels: FrameArray, seconds: float, progress: Progress) -> Observation:
    """`pixels` are evenly spaced over a window of `seconds`."""
    times = torch.linspace(0, seconds, len(pixels)).tolist()
    context = model.encode_video(torch.from_numpy(pixels).permute(0, 3, 1, 2), times, progress)
    places = load_vocabulary().places
    choices = [
        ReplyChoice(_ACTION_QUESTION, "The person", tuple(EVENT_ACTIONS.values())),
        ReplyChoice("Where is the person at the end?", "The person is at the", places),
    ]
    ((verb_scores, place_scores),) = score_replies(model, [context], choices, is_constrained=True)
    verb = list(EVENT_ACTIONS)[int(verb_scores.argmax())]
    confidence = float((verb_scores.max() + place_scores.max()).exp())
    name = ""
    if verb != "walk":
        prompt = model.encode_question(context, _ACTION_QUESTION, f"The person {EVENT_ACTIONS[verb]} the")
        ((text, probability),) = generate_batch(model, [prompt], MAX_OBJECT_TOKEN_COUNT)
        words = re.findall(r"[a-z]{1,18}", extract_noun_phrase(text))
        name = " ".join(words[-MAX_OBJECT_WORD_COUNT:])
        confidence *= probability
    return Observation(verb=verb, object=name, location=places[int(place_scores.argmax())], confidence=confidence)
