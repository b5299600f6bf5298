"""From a case to its `Scenario`, by the selected parser."""

from collections.abc import Callable
from dataclasses import dataclass

from tomdemo.errors import RefusalError
from tomdemo.lemmas import get_name_lemmas
from tomdemo.parsing.events import parse_event_case
from tomdemo.parsing.formatting import format_scenario
from tomdemo.parsing.grid import parse_grid_case
from tomdemo.parsing.household.story import match_story
from tomdemo.parsing.sentences import split_lines
from tomdemo.parsing.templates import match_query
from tomdemo.perception.household import fuse_story, list_video_events
from tomdemo.perception.selection import select_parser
from tomdemo.perception.timeline_loader import TimelineLoader
from tomdemo.progress import Progress
from tomdemo.reading.story_reader import StoryReader
from tomdemo.records.case import Case
from tomdemo.records.household import Story, convert_story
from tomdemo.records.plan import ModelChoice
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.statements import STORY_VERBS
from tomdemo.records.video import VideoSettings
from tomdemo.steering.scene_builder import SampledClip, build_scene


@dataclass(frozen=True)
class ScenarioLoader:
    """`create_reader` loads models, so it is called only where they are needed."""

    timelines: TimelineLoader
    create_reader: Callable[[ModelChoice, Progress], StoryReader]

    def load(
        self,
        case: Case,
        settings: VideoSettings,
        models: ModelChoice,
        progress: Progress,
        sampled: SampledClip | None = None,
        earlier: Footage | None = None,
    ) -> Scenario:
        """With `sampled`, those frames are used and `case.video` is not read.

        `earlier` is the footage of a run on the same video, whose events are used in place of a new perception.
        """
        selection = select_parser(case)
        story, text = selection.story, case.question
        match selection.parser:
            case "grid" if case.grid:
                if case.video:
                    raise RefusalError('A case with a "grid" takes no video.')
                scenario = parse_grid_case(case.grid, text)
            case "events":
                if case.video:
                    raise RefusalError('A case with "events" takes no video, since the events replace its timeline.')
                scenario = parse_event_case(case)
                if not (case.claims or case.conditions):
                    scenario = self.parse_question(scenario, models, progress)
            case "timeline":
                scenario = self.timelines.load(case, settings, selection, progress, sampled, earlier)
            case "household" if story and earlier:
                scenario = convert_story(fuse_story(story, list_video_events(earlier.timeline)), text)
            case "household" if story:
                scenario = convert_story(self._add_video(story, case, settings, progress, sampled), text)
            case _:
                scenario = selection.scenario or self.create_reader(models, progress).read(split_lines(text))
                if story and scenario.parser == "reader" and not _has_unread_events(story, scenario):
                    reason = "the reader finds no event in the sentences that the household grammar does not match"
                    return convert_story(story, text).model_copy(update={"reason": reason})
        return scenario.model_copy(update={"reason": scenario.reason or selection.reason})

    def parse_question(self, scenario: Scenario, models: ModelChoice, progress: Progress) -> Scenario:
        """Return `scenario` with its question and options parsed from their text. Its events stay as they are."""
        text = format_scenario(scenario)
        parse = match_query(scenario)
        if parse is None and isinstance(story := match_story(text), Story):
            parse = convert_story(story, text)
        if parse is None:
            lines_to_read = [line.model_copy(update={"statements": ()}) for line in scenario.lines]
            parse = self.create_reader(models, progress).build_mixture(lines_to_read).select_parse()
        conditions = tuple(statement for statement in parse.question.statements if statement.verb not in STORY_VERBS)
        options = (
            line.model_copy(update={"statements": parsed.statements})
            for line, parsed in zip(scenario.option_lines, parse.option_lines, strict=True)
        )
        lines = (*scenario.story, scenario.question.model_copy(update={"statements": conditions}), *options)
        return scenario.model_copy(update={"lines": lines, "reader": scenario.reader or parse.reader})

    def _add_video(
        self, story: Story, case: Case, settings: VideoSettings, progress: Progress, sampled: SampledClip | None
    ) -> Story:
        if not (case.video and settings.perception):
            return story
        if not (sampled or case.video.is_file()):
            warning = f"The video {case.video.name} is missing, so this rests on the text alone."
            return story.model_copy(update={"warnings": (*story.warnings, warning)})
        scene, _ = build_scene(case, settings.viewing, self.timelines.media_directory, progress, sampled)
        video_models = self.timelines.get_models()
        footage = video_models.perceive_video(scene, None if sampled else case.video, settings, (), progress)
        goals = sorted({hypothesis.mind.goal for hypothesis in story.hypotheses})
        events = video_models.locate_things(footage, goals, progress).timeline.events
        return fuse_story(story, [event for event in events if not event.is_suggestion])


def _has_unread_events(story: Story, scenario: Scenario) -> bool:
    """Whether a sentence that the household grammar did not match has a statement, or names a place or an item."""
    unread_spans = [sentence.span for sentence in story.sentences if sentence.problem]
    names = {name for place in story.episode.places for name in (place.kind, *(item.name for item in place.items))}
    names |= {hypothesis.mind.goal for hypothesis in story.hypotheses}
    lemmas = frozenset[str]().union(*map(get_name_lemmas, names))
    return any(
        line.statements or not lemmas.isdisjoint(get_name_lemmas(line.text))
        for line in scenario.lines
        if line.span and any(line.span[0] < end and start < line.span[1] for start, end in unread_spans)
    )
