"""A story as the household grammar parses it, and its conversion to a `Scenario`."""

from bisect import bisect_right
from typing import Literal

from tomdemo.records.base import Record, Span
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.search import Episode, MentalState, SearchStep
from tomdemo.records.statements import Line, Statement
from tomdemo.records.timeline import Timeline


class Hypothesis(Record):
    letter: str
    text: str
    mind: MentalState
    span: Span | None = None


class Sentence(Record):
    """`problem` says why the sentence, or part of it, was not understood. `goal` is one that it states."""

    span: Span
    role: Literal["household", "action", "question"]
    problem: str | None = None
    goal: str | None = None


class Story(Record):
    """`conditions` are the question's own statements. `timeline` is the text fused with a video, if there is one."""

    episode: Episode
    question: str
    hypotheses: tuple[Hypothesis, ...]
    sentences: tuple[Sentence, ...]
    conditions: tuple[Statement, ...] = ()
    warnings: tuple[str, ...] = ()
    timeline: Timeline | None = None


def convert_story(story: Story, text: str) -> Scenario:
    """Give each statement to the sentence of `text` that its span lies in. Actions stay in their order."""
    episode = story.episode
    *sentences, question = story.sentences
    starts = [sentence.span[0] for sentence in sentences]
    setting: list[list[Statement]] = [[] for _ in sentences]
    actions: list[list[Statement]] = [[] for _ in sentences]

    def add_statement(target: list[list[Statement]], statement: Statement, first_index: int = 0) -> int:
        span = statement.span
        index = max(bisect_right(starts, span[0]) - 1 if span else 0, first_index)
        start, end = sentences[index].span
        local_span = (span[0] - start, span[1] - start) if span and start <= span[0] and span[1] <= end else None
        target[index].append(statement.model_copy(update={"span": local_span}))
        return index

    place_sentences: dict[str, int] = {}
    for statement in describe_setting(episode):
        first_index = place_sentences.get(statement.args[0], 0) if statement.verb == "holds" else 0
        place_sentences.setdefault(statement.args[0], add_statement(setting, statement, first_index))
    agent = episode.agent.casefold()
    index = next((index for index, sentence in enumerate(sentences) if sentence.role == "action"), 0)
    actions[index].append(Statement(verb="start", args=(agent, episode.start)))
    for step in episode.steps:
        index = add_statement(actions, describe_step(episode, step), index)
    is_goal_question = len({hypothesis.mind.goal for hypothesis in story.hypotheses}) != 1
    lines = [
        Line(
            role="story",
            text=text[slice(*sentence.span)],
            span=sentence.span,
            statements=(
                *declarations,
                *([Statement(verb="want", args=(agent, sentence.goal))] if sentence.goal and is_goal_question else []),
                *events,
            ),
            problem=sentence.problem,
        )
        for sentence, declarations, events in zip(sentences, setting, actions, strict=True)
    ]
    lines.append(Line(role="question", text=story.question, span=question.span, statements=story.conditions))
    for hypothesis in story.hypotheses:
        claims = describe_mental_state(episode, hypothesis.mind)
        lines.append(Line(role="option", text=hypothesis.text, span=hypothesis.span, statements=claims))
    footage = Footage(timeline=story.timeline) if story.timeline else None
    return Scenario(lines=tuple(lines), parser="household", notes=story.warnings, footage=footage)


def describe_setting(episode: Episode) -> list[Statement]:
    statements = [Statement(verb="room", args=(room.name,), span=room.span) for room in episode.rooms]
    for index, place in enumerate(episode.places):
        name = episode.get_place_name(index)
        verb = "container" if place.container else "surface"
        statements.append(Statement(verb=verb, args=(name, place.room), span=place.span))
        statements += [
            Statement(verb="holds", args=(name, item.name), span=item.span, count=item.count) for item in place.items
        ]
    return statements


def describe_step(episode: Episode, step: SearchStep) -> Statement:
    action = step.action
    verbs = {"enter": "enter", "approach": "go", "open": "look" if step.finished else "reach", "close": "close"}
    target = action.room if action.place is None else episode.get_place_name(action.place)
    args = tuple(filter(None, (episode.agent.casefold(), action.item, target)))
    return Statement(verb=verbs.get(action.verb, "take"), args=args, span=step.span, implied=step.implied)


def describe_mental_state(episode: Episode, mental_state: MentalState) -> tuple[Statement, ...]:
    args = (episode.agent.casefold(), mental_state.goal)
    goal = Statement(verb="wants", args=args)
    if (belief := mental_state.belief) is None:
        return (goal,)
    return goal, Statement(verb="thinks", args=(*args, episode.get_place_name(belief.place)), negated=not belief.inside)
