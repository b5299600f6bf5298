from tomdemo.progress import ModelLoadMessage, create_subtask_progress


def test_nested_subtasks_forward_only_model_load_messages():
    updates = []
    outer_progress = create_subtask_progress(lambda *update: updates.append(update), "Question 1 of 2", 0.0)
    inner_progress = create_subtask_progress(outer_progress, "Downtown retelling", 0.5)
    inner_progress("Loading dock", 0.1)
    inner_progress(ModelLoadMessage("Downloading some/name"), 0.25)
    assert updates == [("Question 1 of 2", 0.0), ("Downloading some/name", 0.25)]
