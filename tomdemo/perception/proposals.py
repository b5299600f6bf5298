"""Generate options with the video model, for a question that has none."""

from string import ascii_lowercase

from tomdemo.backends.generation import generate_alternatives
from tomdemo.errors import RefusalError
from tomdemo.progress import Progress
from tomdemo.records.case import Option
from tomdemo.records.steering import Task
from tomdemo.records.video import Scene
from tomdemo.steering.context_cache import VideoContextCache

MAX_NEW_TOKEN_COUNT = 26
PROPOSAL_COUNT = 4
_ANSWER_PREFIXES: dict[Task, str] = {
    "goal": "The person wants to",
    "belief": "The person thinks that the",
    "actions": "The person will",
}


def propose_options(
    context_cache: VideoContextCache, scene: Scene, question: str, task: Task, progress: Progress
) -> tuple[Option, ...]:
    """Return up to `PROPOSAL_COUNT` generated answers, whose completions have distinct first words."""
    model = context_cache.model
    activations = context_cache.get_activations(scene, question, (), progress)
    progress("Proposing options")
    completions = generate_alternatives(
        model,
        model.encode_question(activations.context, question, _ANSWER_PREFIXES[task]),
        PROPOSAL_COUNT,
        MAX_NEW_TOKEN_COUNT,
    )
    if len(completions) < 2:
        raise RefusalError("The model proposed no options for that question. Give some.")
    return tuple(
        Option(letter=letter, text=f"{_ANSWER_PREFIXES[task]} {completion.strip()}.", span=(0, 0))
        for letter, completion in zip(ascii_lowercase, completions, strict=False)
    )
