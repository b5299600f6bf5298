import json
from pathlib import Path

from tests.grids import CORNER


def test_ask_prints_desires_and_initial_beliefs(run_cli):
    rows = [{"id": "corner", "grid": CORNER}, {"id": "invalid", "grid": CORNER | {"path": [[0, 1]]}}]
    Path("grids.jsonl").write_text("\n".join(map(json.dumps, rows)))
    exit_code, output, errors = run_cli("ask", "grids.jsonl", "--json", "--steps", "--grid-model", "published")
    answer = json.loads(output.splitlines()[0])
    assert (exit_code, answer["method"], answer["grid_model"]) == (1, "rational", "published")
    assert max(answer["desires"], key=answer["desires"].get) == "curry"
    assert answer["steps"][-1]["initial_beliefs"] == answer["initial_beliefs"]
    assert [action["text"] for action in answer["steps"][0]["actions"] if action["taken"]] == ["right"]
    assert "invalid: grid: path cell [0, 1], at index 0, is a wall" in errors


def test_policy_option_selects_a_language_model(run_cli, scripted_models):
    Path("grid.json").write_text(json.dumps({"grid": CORNER}))
    output = run_cli("ask", "grid.json", "--policy", "w2s")[1]
    assert "Weak-to-strong over landmarks" in output
    assert "Initial belief: curry at B" in output
    assert 'the case has no "grid"' in run_cli("ask", "story.txt", "--grid-model", "no-cost")[2]
