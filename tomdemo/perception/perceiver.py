"""Run the models that turn a video's windows into events. A window's results are cached for later questions.

By default the action recogniser gives the verb, and the image matcher the place and the thing. A named video model or
endpoint gives all three instead.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from tomdemo.backends.image_matcher import Embeddings
from tomdemo.backends.pool import ModelPool
from tomdemo.inference.transcripts import Floats
from tomdemo.lemmas import have_same_head
from tomdemo.perception.detection import Detection, WindowScores, detect_events
from tomdemo.perception.model_perceiver import observe_window
from tomdemo.perception.motions import group_classes
from tomdemo.perception.observations import TimedObservations, build_events
from tomdemo.perception.reliability import build_observation, load_reliability
from tomdemo.perception.sightings import HAND_CROP_INDEX, add_sightings, rename_taken_things
from tomdemo.perception.vocabulary import NOTHING_HELD, describe_holding, describe_picture, load_vocabulary
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.frame_evidence import Motions, Perception, WindowMotions
from tomdemo.records.scenario import Footage
from tomdemo.records.timeline import Observation, Timeline
from tomdemo.records.video import Frame, Scene
from tomdemo.video.frames import load_thumbnail
from tomdemo.video.windows import Window, read_windows
from tomdemo.world.search.setting import names_surface

NAMED_PLACE_LOGIT = 1.5
"""The prior log odds of a place that an option names over any other."""
_MAX_CACHED_VIDEO_COUNT = 2
_MAX_CACHED_WINDOW_COUNT = 1024
_DESCRIBED_FRAME_INDICES = [0, 2, 5, 7]
"""The frames of a window that a video model or an endpoint is given."""


class VideoPerceiver:
    """`source` is the original video, which is read only where the scene's clip is a time-lapse."""

    def __init__(self, models: ModelPool, media_directory: Path) -> None:
        self._models = models
        self._media_directory = media_directory
        self._windows: LRUCache[object, list[Window]] = LRUCache(_MAX_CACHED_VIDEO_COUNT)
        self._motions: LRUCache[object, Motions] = LRUCache(_MAX_CACHED_WINDOW_COUNT)
        self._embeddings: LRUCache[object, Embeddings] = LRUCache(_MAX_CACHED_WINDOW_COUNT)
        self._observations: LRUCache[object, list[list[Observation]]] = LRUCache(_MAX_CACHED_WINDOW_COUNT)

    def perceive_video(
        self, scene: Scene, source: Path | None, name: str | None, places: Sequence[str], progress: Progress
    ) -> Footage:
        """`name` is a video model or an endpoint. Without one, `places` are favoured as the events' locations."""
        with self._models.acquire_lock(progress):
            windows = self._get_windows(scene, source, progress)
            motions = self.recognise_actions(scene, source, progress)
            perception = Perception(
                recogniser=self._models.get_action_recogniser(progress).info,
                matcher=self._models.get_image_matcher(progress).info,
                windows=tuple(motions),
            )
        if name:
            observations, perceiver = self._describe_windows(windows, name, progress)
        else:
            perceiver = perception.matcher
            observations = [
                (detection.start, detection.frame, [build_observation(detection, load_reliability())])
                for detection in self.detect_events(scene, source, places, progress)
            ]
        timeline = Timeline(events=tuple(build_events(observations)))
        return Footage(timeline=timeline, perceiver=perceiver, perception=perception)

    def recognise_actions(self, scene: Scene, source: Path | None, progress: Progress) -> list[WindowMotions]:
        """The caller holds the model lock."""
        windows = self._get_windows(scene, source, progress)
        return [
            WindowMotions(frame=window.end, probabilities=self._recognise_motions(window, progress))
            for window, _ in iterate_with_progress(windows, "Recognising the action in window", progress)
        ]

    def detect_events(
        self, scene: Scene, source: Path | None, places: Sequence[str], progress: Progress
    ) -> list[Detection]:
        vocabulary = load_vocabulary()
        # An option's own word replaces the vocabulary's: "cabinet" for "cupboard".
        containers, surfaces = (
            (
                *(place for place in dict.fromkeys(places) if names_surface(place) == is_surface),
                *(known for known in known_places if not any(have_same_head(known, place) for place in places)),
            )
            for known_places, is_surface in ((vocabulary.containers, False), (vocabulary.surfaces, True))
        )
        vocabulary = vocabulary.model_copy(update={"containers": containers, "surfaces": surfaces})
        priors = NAMED_PLACE_LOGIT * np.isin(vocabulary.places, places)
        place_texts = [describe_picture(place) for place in vocabulary.places]
        holding_texts = [describe_holding(thing) for thing in (*vocabulary.things, NOTHING_HELD)]
        with self._models.acquire_lock(progress):
            scores = [
                WindowScores(
                    window.start,
                    window.end,
                    self._recognise_motions(window, progress),
                    self.match_frame(window.end, place_texts, progress)[0] + priors,
                    self.match_frame(window.end, holding_texts, progress)[HAND_CROP_INDEX],
                )
                for window, _ in iterate_with_progress(
                    self._get_windows(scene, source, progress), "Naming the things in window", progress
                )
            ]
        return detect_events(scores, vocabulary)

    def locate_things(self, footage: Footage, names: Sequence[str], progress: Progress) -> Footage:
        """Return `footage` with facts about where each of `names` is in view. A name is sought only once."""
        perception = footage.perception
        assert perception is not None
        match = partial(self.match_frame, progress=progress)
        new_names = [name for name in names if name not in perception.sought_things]
        if not new_names:
            return footage
        sought_things = (*perception.sought_things, *new_names)
        events = footage.timeline.events
        if footage.perceiver == perception.matcher:
            events = tuple(rename_taken_things(events, names, match))
        return footage.model_copy(
            update={
                "timeline": footage.timeline.model_copy(
                    update={"events": tuple(add_sightings(events, new_names, match))}
                ),
                "perception": perception.model_copy(update={"sought_things": sought_things}),
            }
        )

    def match_frame(
        self, frame: Frame, descriptions: Sequence[str], progress: Progress, crop_indices: Sequence[int] = range(3)
    ) -> Floats:
        """Return logits [crop, description]."""
        with self._models.acquire_lock(progress):
            text_embeddings = self._models.get_image_matcher(progress).embed_texts(descriptions)
            return np.asarray(self.embed_frame(frame, crop_indices, progress) @ text_embeddings.T, np.float64)

    def embed_frame(self, frame: Frame, crop_indices: Sequence[int], progress: Progress) -> Embeddings:
        """Return [crop, size]. The crops are the whole frame, its centre, and where the hands are."""
        key = frame.file, *crop_indices
        with self._models.acquire_lock(progress):
            if key not in self._embeddings:
                pixels = load_thumbnail(frame, self._media_directory)
                height, width, _ = pixels.shape
                centre = pixels[height // 5 : height - height // 10, width // 4 : width - width // 4]
                hands = pixels[height * 2 // 5 :, width // 8 : width - width // 8]
                crops = [(pixels, centre, hands)[index] for index in crop_indices]
                self._embeddings[key] = self._models.get_image_matcher(progress).embed_images(crops)
            return self._embeddings[key]

    def _get_windows(self, scene: Scene, source: Path | None, progress: Progress) -> list[Window]:
        """Deleting a run removes the thumbnails, so the windows are then read again."""
        assert scene.clip is not None
        key = scene.clip, scene.frames
        windows = self._windows.get(key)
        if (
            windows is None
            or not all((self._media_directory / window.end.file).exists() for window in windows)
            or (source and len(windows[0].pixels) == 1)
        ):
            windows = read_windows(scene.clip, scene.frames, source, self._media_directory, progress)
            self._windows[key] = windows
        return windows

    def _recognise_motions(self, window: Window, progress: Progress) -> Motions:
        if len(window.pixels) == 1:
            return {}
        key = window.start, window.end
        if key not in self._motions:
            motions = group_classes(self._models.get_action_recogniser(progress).classify_window(window.pixels))
            self._motions[key] = {verb: round(probability, 5) for verb, probability in motions.items()}
        return self._motions[key]

    def _describe_windows(
        self, windows: Sequence[Window], name: str, progress: Progress
    ) -> tuple[list[TimedObservations], ModelInfo]:
        key = name, *((window.start, window.end) for window in windows)
        pixels = [w.pixels[_DESCRIBED_FRAME_INDICES] if len(w.pixels) > 1 else w.pixels for w in windows]
        if remote := self._models.get_remote_perceiver(name):
            perceiver = remote.info
            if key not in self._observations:
                self._observations[key] = remote.observe_windows([list(frames) for frames in pixels], progress)
        else:
            with self._models.acquire_lock(progress):
                model = self._models.get_video_model(name, progress)
                perceiver = model.info.model_copy(update={"role": "perceiver"})
                if key not in self._observations:
                    pairs = list(zip(windows, pixels, strict=True))
                    self._observations[key] = [
                        [observe_window(model, frames, window.end.time - window.start, window_progress)]
                        for (window, frames), window_progress in iterate_with_progress(
                            pairs, "Describing window", progress
                        )
                    ]
        return [(w.start, w.end, own) for w, own in zip(windows, self._observations[key], strict=True)], perceiver
