"""The Train tab, which trains an expert for the planner."""

from typing import Any

import gradio as gr

from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.records.training import TrainingSettings
from tomdemo.ui.inputs import create_number_input
from tomdemo.ui.jobs import Jobs
from tomdemo.ui.model_pickers import validate_directory_name
from tomdemo.ui.table_panel import TablePanel, TitledTable
from tomdemo.views import tables


def build_training_tab(lab: Lab, jobs: Jobs, tabs: gr.Tabs) -> None:
    defaults = TrainingSettings()
    gr.Markdown(
        "## Train an expert on simulated searches\nTraining goes on if you reload or close the page. "
        "After an interruption, start again with the same name and settings to resume."
    )
    objectives = [("Through the redirection", "redirected"), ("On the expert alone, as in the paper", "paper")]
    with gr.Row():
        name_input = gr.Textbox("trained", label="Name")
        field_inputs: dict[str, Any] = {
            "model": gr.Dropdown(
                [defaults.model, defaults.large, *lab.models.list_local_models()],
                label="Model to tune, by its Hugging Face name",
                allow_custom_value=True,
            ),
            "objective": gr.Dropdown(objectives, label="Loss", filterable=False),
        }
    with gr.Row():
        labels = {
            "decisions": "Decisions for instruction tuning",
            "preference_decisions": "Decisions for preference optimisation",
            "seed": "Seed",
        }
        field_inputs |= {field: create_number_input(TrainingSettings, field, label) for field, label in labels.items()}
        field_inputs["full"] = gr.Checkbox(label="Tune every weight instead of a LoRA adapter")
    train_button = gr.Button("Train", variant="primary")
    validation_panel = TablePanel("validation", jobs, tabs, "train")

    def train_expert(progress: Progress, expert_name: str, *values: Any) -> TitledTable:
        settings = TrainingSettings(**dict(zip(field_inputs, values, strict=True)))
        settings = settings.model_copy(update={"model": lab.models.resolve_model_name(settings.model)})
        report = lab.train(settings, lab.models.experts_directory / validate_directory_name(expert_name), progress)
        note = "Validated on new simulated searches. Choose it under a story's “Priors, hypotheses and models”."
        return TitledTable(f"{expert_name} is ready", note, tables.build_training_table(report))

    validation_panel.launch(train_button.click, train_expert, [name_input, *field_inputs.values()])
