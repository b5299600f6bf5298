"""Load a pool's default models before a question needs them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tomdemo.backends.catalog import is_chat_model
from tomdemo.backends.endpoint import split_endpoint_name
from tomdemo.backends.hub import is_model_cached
from tomdemo.progress import Progress
from tomdemo.records.plan import ModelChoice
from tomdemo.records.problem import Role

if TYPE_CHECKING:
    from tomdemo.backends.pool import ModelPool


def preload_models(pool: ModelPool, expert_fields: Sequence[str], reads_text: bool, progress: Progress) -> None:
    """Load every model, and then do their deferred packing. `progress` is called, and may cancel, between steps."""

    def is_available(name: str) -> bool:
        progress("Loading the planner's models")
        return not split_endpoint_name(name) and is_model_cached(name)

    packing_steps: list[Callable[[], None]] = []
    if reads_text and not split_endpoint_name(name := pool.resolve_model_name(pool.default_reader_name)):
        if is_chat_model(name):
            if is_available(name):
                pool.get_chat_reader(name, progress)
        elif is_available(pool.find_expert(name)[1].settings.model):
            pool.get_trained_reader(name, progress)
    if reads_text and is_available(pool.resolve_model_name(pool.defaults["checker"])):
        packing_steps.append(pool.get_checker(progress).packing.pack_weights)
    roles: tuple[Role, ...] = ("large", "naive", "expert")
    for field in expert_fields:
        choice = ModelChoice(expert=pool.defaults[field])
        for role in roles:
            if is_available(pool.locate_language_model(role, choice)[0]):
                packing_steps.append(pool.get_language_model(role, choice, progress).finish_packing)
    for pack_weights in packing_steps:
        progress("Packing the planner's weights")
        pack_weights()
