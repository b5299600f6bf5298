"""Starting jobs from the page's events, and delivering their outcomes.

No request stays open while a job runs, because a browser allows six connections to a host for all of its tabs. The
listener that starts a job returns promptly; `static/jobs.js` then polls for progress and asks for the outcome.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

import gradio as gr
from gradio.components import Component

from tomdemo.errors import CancelledError, RefusalError
from tomdemo.progress import Progress
from tomdemo.ui.inputs import read_inputs
from tomdemo.ui.job_registry import Job, JobRegistry
from tomdemo.ui.messages import describe_error
from tomdemo.ui.panel import STATIC_DIRECTORY, create_panel, serialise_panel_value

Updates = dict[Any, Any]
Event = Callable[..., Any]
"""A Gradio event, such as `button.click`."""
INLINE_TIMEOUT_SECONDS = 0.25
"""A job that finishes within this time is delivered by the request that started it."""
LISTENER_OPTIONS: dict[str, Any] = {"queue": False, "show_progress": "hidden"}


@dataclass(frozen=True)
class PageState:
    """What a browser tab sends with each job request. `revision` changes whenever the result's controls are reset."""

    tab_id: str
    run_id: str
    revision: str


@dataclass(frozen=True)
class Task:
    """`finish(result, page)` returns the updates that display the result of `work`.

    `changes` is None, except for a change of the displayed run's settings. Such a task supersedes a running one of its
    kind, whereas any other is refused while its browser tab has a job.
    """

    work: Callable[[Progress], Any]
    finish: Callable[[Any, PageState], Updates]
    changes: Updates | None = None


class Jobs:
    """Owns the status and progress panels. `outputs` lists every component that a job's outcome may update."""

    def __init__(self, home: Path) -> None:
        self.registry = JobRegistry[Task]()
        self._home = home
        with gr.Column(elem_id="notifications"):
            self._progress = create_panel("job")
            self.status = create_panel("status")
        # These are stored in the browser and not in gr.State, which holds a connection open and is lost in a restart.
        self.tab_id = gr.Textbox(visible=False)
        self.run_id = gr.Textbox(visible=False)
        self.revision = gr.Textbox(visible=False)
        self.outputs: list[Any] = [self._progress, self.status, self.run_id, self.revision]
        self._listeners: list[tuple[Event, Callable[..., Updates], Sequence[Component]]] = []
        self._reset_controls: Callable[[str], Updates]

    def show_status(self, text: str | None, kind: str = "error") -> Updates:
        # The nonce makes a repeated message reappear after it was dismissed.
        return {self.status: serialise_panel_value(text and {"kind": kind, "text": text, "nonce": token_hex(4)})}

    def report_error(self, error: Exception) -> Updates:
        return self.show_status(
            describe_error(error, self._home), "note" if isinstance(error, CancelledError) else "error"
        )

    def add_outputs(self, outputs: Sequence[Any]) -> None:
        self.outputs = list(dict.fromkeys([*self.outputs, *outputs]))

    def listen(
        self, event: Event, handler: Callable[..., Updates], inputs: Sequence[Component], outputs: Sequence[Any]
    ) -> None:
        """On `event`, apply `handler(*inputs)` synchronously. This is for work too short to be a job."""

        def handle_event(*values: Any) -> Updates:
            try:
                return self.show_status(None) | handler(*read_inputs(inputs, values))
            except Exception as error:
                return self.report_error(error)

        event(handle_event, list(inputs), [self.status, *outputs], preprocess=False, **LISTENER_OPTIONS)

    def launch(
        self,
        event: Event,
        work: Callable[..., Any],
        inputs: Sequence[Component],
        finish: Callable[[Any], Updates],
        outputs: Sequence[Any] = (),
    ) -> None:
        """On `event`, run `work(progress, *inputs)` as a job, then apply `finish(result)` to `outputs`."""

        def create_task(page: PageState, data: gr.EventData, *values: Any) -> Task:
            arguments = read_inputs(inputs, values)
            return Task(lambda progress: work(progress, *arguments), lambda result, _: finish(result))

        self.add_outputs(outputs)
        self.launch_task(event, create_task, inputs)

    def launch_task(self, event: Event, create_task: Callable[..., Task], inputs: Sequence[Component] = ()) -> None:
        """On `event`, run `create_task(page, event_data, *inputs)`. It receives the inputs unvalidated."""
        self._listeners.append((event, partial(self._start_job, create_task), inputs))

    def connect(self, page: gr.Blocks, reset_controls: Callable[[str], Updates]) -> None:
        """Register the listeners, once every tab has added to `outputs`. `reset_controls` takes a run's id."""
        self._reset_controls = reset_controls
        for listener in (*self._listeners, (self._progress.submit, self._collect_outcome, ())):
            self._register_listener(*listener)

        tab_id_event = page.load(
            None, outputs=self.tab_id, js=(STATIC_DIRECTORY / "tab-id.js").read_text(encoding="utf-8")
        )
        tab_id_event.then(self._poll_job, self.tab_id, [self._progress], **LISTENER_OPTIONS)

    def _register_listener(self, event: Event, handler: Callable[..., Updates], inputs: Sequence[Component]) -> None:
        def handle_event(
            data: gr.EventData, tab_id: str | None, run_id: str | None, revision: str | None, *values: Any
        ) -> Any:
            page = PageState(tab_id or "", run_id or "", revision or "")
            try:
                return handler(page, data, *values) or gr.skip()
            except Exception as error:
                return self._reject_request(page, error)

        state_inputs = [self.tab_id, self.run_id, self.revision]
        event(handle_event, [*state_inputs, *inputs], self.outputs, preprocess=False, **LISTENER_OPTIONS)

    def _start_job(self, create_task: Callable[..., Task], page: PageState, *arguments: Any) -> Updates:
        task = create_task(page, *arguments)
        with self.registry.lock:
            job = self.registry.get_job(page.tab_id)
            running_task = job.context if job and not job.future.done() else None
            # A control also reports a change when it loses focus.
            if task.changes == ((running_task and running_task.changes) or {}):
                return {}
            if running_task and None in (running_task.changes, task.changes):
                error = RefusalError("Another job is running in this browser tab. Wait for it, or cancel it.")
                return self.report_error(error) if task.changes is None else self._reject_request(page, error)
            job = self.registry.start_job(page.tab_id, task.work, task)
        if wait([job.future], INLINE_TIMEOUT_SECONDS).done:
            return self._deliver_outcome(page, job)
        return self.show_status(None) | self._poll_job(page.tab_id)

    def _collect_outcome(self, page: PageState, data: gr.EventData) -> Updates:
        job = self.registry.get_job(page.tab_id)
        if job is None:
            error = RefusalError(
                "The server restarted before the job's result arrived. Check Sessions, or run it again."
            )
            return self._reject_request(page, error) | self._poll_job(page.tab_id, delivered_id="interrupted")
        return self._deliver_outcome(page, job) if job.future.done() else self._poll_job(page.tab_id)

    def _deliver_outcome(self, page: PageState, job: Job[Task]) -> Updates:
        try:
            updates = self.show_status(None) | job.context.finish(job.future.result(), page)
        except Exception as error:
            updates = self._reject_request(page, error)
        return updates | self._poll_job(page.tab_id, delivered_id=job.id)

    def _reject_request(self, page: PageState, error: Exception) -> Updates:
        return self._reset_controls(page.run_id) | self.report_error(error)

    def _poll_job(self, tab_id: str, delivered_id: str | None = None) -> Updates:
        """Make the page poll for the tab's job, unless that is the job `delivered_id`."""
        return {
            self._progress: serialise_panel_value({"tabId": tab_id, "deliveredId": delivered_id, "nonce": token_hex(4)})
        }
