"""The Result tab: the viewer, and the controls that derive a new run from the displayed one."""

from collections.abc import Callable, Sequence
from functools import partial
from secrets import token_hex
from typing import Any

import gradio as gr
from pydantic import TypeAdapter

from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.perception.editing import Row
from tomdemo.progress import Progress
from tomdemo.records.change import Change
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.run import Run
from tomdemo.ui.drafts import format_edited_lines
from tomdemo.ui.inputs import read_input, read_timestamp
from tomdemo.ui.jobs import LISTENER_OPTIONS, Event, Jobs, PageState, Task, Updates
from tomdemo.ui.panel import create_panel, serialise_panel_value
from tomdemo.ui.planner_controls import PlannerControls
from tomdemo.ui.steering_controls import SteeringControls
from tomdemo.video.frames import convert_player_time, load_source_times

Controls = PlannerControls | SteeringControls


class ResultTab:
    """`delivery_panel` carries the viewer's events. It is outside the tabs, which Gradio mounts on selection."""

    def __init__(self, lab: Lab, jobs: Jobs, delivery_panel: gr.HTML) -> None:
        self._lab = lab
        self._jobs = jobs
        self._delivery_panel = delivery_panel
        create_panel("viewer")
        self._steering = SteeringControls(lab)
        planner = PlannerControls(lab)
        self._planner = planner
        control_outputs = [jobs.run_id, jobs.revision, planner.compare_button]
        for controls in (self._steering, planner):
            control_outputs += [controls.container, *controls.inputs]
            # One listener reads every setting, so the latest change includes any that it supersedes.
            on_any_change = partial(gr.on, controls.change_events, trigger_mode="always_last")
            jobs.launch_task(on_any_change, partial(self._create_settings_task, controls), controls.inputs)
        jobs.add_outputs([delivery_panel, *control_outputs])

        hypothesis_input = planner.hypothesis_input
        self._launch_variant(
            hypothesis_input.submit,
            lambda run, progress, text: lab.add_hypothesis(run, text, progress),
            None,
            hypothesis_input,
        )
        self._launch_variant(planner.compare_button.click, lab.compare, "Policies")
        self._launch_variant(
            planner.retell_button.click, lambda run, progress: lab.retell(run, progress=progress), "Themes"
        )
        self._launch_variant(planner.goals_button.click, lab.ask_all_goals, "Replay")
        self._launch_variant(planner.places_button.click, lab.ask_all_places, "Replay")
        controls_event = delivery_panel.select(
            self._follow_viewer, outputs=control_outputs, trigger_mode="multiple", **LISTENER_OPTIONS
        )
        controls_event.then(None, js="() => tomdemo.onControlsSet()")
        jobs.launch_task(delivery_panel.submit, self._create_viewer_task)

    def show_run(self, run: Run, viewer_tab: str | None = None, compared_ids: Sequence[str] = ()) -> Updates:
        """Select the Result tab, display `run` and set the controls to its settings.

        `viewer_tab` is the viewer's initial tab. If `compared_ids` is given, the viewer compares those runs.
        """
        return self._deliver_run(run, viewer_tab, compared_ids) | self._set_controls(run)

    def launch(self, event: Event, work: Callable[..., Run], inputs: Sequence[Any]) -> None:
        """On `event`, run `work(progress, *inputs)` as a job, and display the run that it returns."""
        self._jobs.launch(event, work, inputs, self.show_run)

    def reset_controls(self, run_id: str) -> Updates:
        """Set the controls to the settings of the run `run_id`, if that can be loaded."""
        try:
            return self._set_controls(self._lab.runs.load(run_id))
        except RefusalError:
            return {}

    def _set_controls(self, run: Run) -> Updates:
        updates = {self._jobs.revision: token_hex(4)} | self._planner.get_button_updates(run)
        for controls in (self._steering, self._planner):
            props = controls.get_props(run)
            updates[controls.container] = gr.update(visible=True if props else "hidden")
            updates |= {control: gr.update(**control_props) for control, control_props in props.items()}
        return updates

    def _follow_viewer(self, event: gr.EventData) -> Updates:
        """Set the controls to the run that the viewer opened."""
        run_id = str(event.run)
        return {self._jobs.run_id: run_id} | self.reset_controls(run_id)

    def _deliver_run(
        self, run: Run, viewer_tab: str | None = None, compared_ids: Sequence[str] = (), *, selects_page: bool = True
    ) -> Updates:
        """Make the viewer fetch and display `run`. The nonce lets the same run be delivered twice."""
        delivery = {
            "run": run.id,
            "runIds": list(compared_ids) or [run.id],
            "tab": viewer_tab,
            "selectsPage": selects_page,
            "nonce": token_hex(4),
        }
        return {self._delivery_panel: serialise_panel_value(delivery), self._jobs.run_id: run.id}

    def _create_settings_task(self, controls: Controls, page: PageState, data: gr.EventData, *values: Any) -> Task:
        run = self._lab.runs.load(page.run_id)
        submitted = dict(zip(controls.inputs, values, strict=True))
        # Only changed values are validated: a run from the command line may have one beyond its control's range.
        changes = {
            control: read_input(control, submitted[control], props.get("maximum"))
            for control, props in controls.get_props(run).items()
            if submitted[control] != props["value"]
        }

        def finish(revised: Run, current_page: PageState) -> Updates:
            if current_page.revision != page.revision:
                return self.show_run(revised)
            # A value that the run has as submitted is not written back, since the user may be changing it again.
            updates = self._deliver_run(revised, selects_page=False)
            for control, props in controls.get_props(revised).items():
                if props["value"] == submitted[control]:
                    del props["value"]
                updates[control] = gr.update(**props)
            return updates

        return Task(lambda progress: controls.revise_run(run, changes, progress), finish, changes)

    def _create_viewer_task(self, page: PageState, data: gr.EventData) -> Task:
        """Create the task that a control in the viewer requested."""
        request = data.request
        lab = self._lab
        run = lab.runs.load(str(data.run))

        def work(progress: Progress) -> Run:
            match request:
                case {"change": {"moment": str(moment)}}:
                    return lab.what_if(run, Change(moment=read_timestamp("New query moment", moment)), progress)
                case {"change": change}:
                    return lab.what_if(run, Change.model_validate(change), progress)
                case {"policy": policy}:
                    settings = PlannerSettings.model_validate(dict(run.plan.settings) | {"policy": policy})
                    return lab.revise(run, settings, progress=progress)
                case {"case": int(index)}:
                    return lab.open_case(run, index, progress)
                case {"lines": lines}:
                    return lab.reread(run, format_edited_lines(lines), progress)
                case {"answerIndex": int(answer_index)}:
                    return lab.clarify(run, answer_index, progress)
                case {"question": str(question), "options": str(options), "usePlanner": bool(use_planner)}:
                    return lab.ask_new_question(run, question, options.splitlines(), use_planner, progress)
                case {"rows": list(rows), "mark": dict(mark), "playerTime": int() | float() as seconds} if run.clip:
                    source_times = load_source_times(run.clip, run.frames, lab.media)
                    marked_row = mark | {"time": round(convert_player_time(run.clip, source_times, seconds), 2)}
                    return lab.correct(run, TypeAdapter(list[Row]).validate_python([*rows, marked_row]), progress)
                case {"rows": rows}:
                    return lab.correct(run, TypeAdapter(list[Row]).validate_python(rows), progress)
            return self._steering.handle_viewer_request(progress, run, request)

        is_what_if = "change" in request or "policy" in request

        def finish(derived: Run, _: PageState) -> Updates:
            return self.show_run(
                derived, compared_ids=[run.id, derived.id] if is_what_if and run.id in lab.runs else ()
            )

        return Task(work, finish)

    def _launch_variant(
        self, event: Event, derive_run: Callable[..., Run], viewer_tab: str | None, *inputs: Any
    ) -> None:
        def work(progress: Progress, run_id: str, *values: Any) -> Run:
            return derive_run(self._lab.runs.load(run_id), progress, *values)

        self._jobs.launch(event, work, [self._jobs.run_id, *inputs], partial(self.show_run, viewer_tab=viewer_tab))
