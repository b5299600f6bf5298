"""Questions that let the user select among the parses of a story, where those disagree."""

from collections.abc import Iterator, Sequence

from tomdemo.reading.doubts import MAX_ANSWER_COUNT, Doubt
from tomdemo.reading.evaluation import ReadingEvaluator
from tomdemo.reading.states import CHANGED, UNCHANGED
from tomdemo.records.reading import Clarification, ClarificationAnswer, LineChanges
from tomdemo.records.scenario import Scenario


def list_disagreements(selected: Scenario, parses: Sequence[Scenario], evaluator: ReadingEvaluator) -> Iterator[Doubt]:
    """Ask about each sentence, and about the options, if a parse with another answer reads them differently."""
    story_count = len(selected.story)
    rivals = [own for own in parses if evaluator.compute_answer(own) not in (None, evaluator.compute_answer(selected))]
    questions = {range(index, index + 1): "What does this sentence say?" for index in range(story_count)}
    if selected.parser == "states":
        yield from _list_option_doubts(parses)
    else:
        questions[range(story_count, len(selected.lines))] = "What do the question and its options mean?"
    for indices, question in questions.items():
        answers: dict[str, LineChanges] = {}
        for parse in (selected, *rivals):
            changes = {index: parse.lines[index].statements for index in indices}
            if len(answers) < MAX_ANSWER_COUNT:
                answers.setdefault(_describe_lines(parse, indices), changes)
        yield from _build_doubt(question, indices[0], answers)


def _list_option_doubts(parses: Sequence[Scenario]) -> Iterator[Doubt]:
    """With two options, the one that fits after the change settles the other."""
    conditions = {CHANGED: "If everyone knew of the change"}
    if len(parses[0].options) > 2:
        conditions[UNCHANGED] = "If nothing had changed"
    for state, condition in conditions.items():
        answers = {
            line.text: {index: line.statements}
            for index in range(len(parses[0].lines))
            for line in (parse.lines[index] for parse in parses)
            if line.role == "option" and line.statements[0].args[-1] == state
        }
        yield from _build_doubt(f"{condition}, which option would be right?", len(parses[0].story), answers)


def _build_doubt(question: str, line: int, answers: dict[str, LineChanges]) -> Iterator[Doubt]:
    """Yield the doubt, unless it has only one answer."""
    if len(answers) > 1:
        records = tuple(ClarificationAnswer(text=text, lines=changes) for text, changes in answers.items())
        yield Doubt("parse", Clarification(question=question, line=line, answers=records, selects_parses=True))


def _describe_lines(parse: Scenario, indices: range) -> str:
    parts = []
    for line in (parse.lines[index] for index in indices):
        sentences = "; ".join(statement.sentence for statement in line.statements)
        parts.append(f"“{line.text}”: {sentences or 'nothing'}" if line.role == "option" else sentences)
    return ". ".join(filter(None, parts)) or "Nothing that matters"
