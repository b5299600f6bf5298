"""Stories, clips and stand-in models that the tests share."""

import json
import zlib
from contextlib import contextmanager
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from threading import Thread

import av
import numpy as np
from hypothesis import strategies as st

from tomdemo.parsing.household.story import parse_story
from tomdemo.records.base import ModelInfo
from tomdemo.records.scenario import Scenario
from tomdemo.records.search import Belief, MentalState
from tomdemo.records.statements import Statement
from tomdemo.simulation.agents import list_items, simulate_search
from tomdemo.simulation.narration import format_episode, format_question

HOUSE = (
    "The home has a kitchen and a bedroom. The kitchen has three cabinets, a fridge, a stove and a table. "
    "The bedroom has a wardrobe and a desk."
)
CONTENTS = "In the kitchen, the fridge holds an apple. The stove holds a pie. A mug is on the table."
GOALS = "What is Mia looking for? (a) the apple (b) the pie"
PASSING_ACTIONS = "She walks to the kitchen, opens the fridge, closes it and walks to the stove."
BELIEFS = (
    "If Mia wants the pie, which is more likely? "
    "(a) Mia thinks the pie is in the stove. (b) Mia thinks the pie is not in the stove."
)


def build_story_text(contents=CONTENTS, actions=PASSING_ACTIONS, question=GOALS):
    return f"{HOUSE} {contents}\nMia is in the bedroom. {actions}\n{question}"


def parse_test_story(**parts):
    return parse_story(build_story_text(**parts))


@st.composite
def draw_simulated_search(draw):
    """An episode, two or three minds to compare, and the text that tells them."""
    rng = Random(draw(st.integers(0, 10**6)))
    search = simulate_search(rng, draw(st.integers(1, 40)))
    episode, goal, place = search.episode, search.mind.goal, rng.randrange(len(search.episode.places))
    minds = [MentalState(goal=goal, belief=Belief(place=place, inside=inside)) for inside in (True, False)]
    minds += [MentalState(goal=item) for item in list_items(episode)[: rng.randint(0, 1)]]
    return episode, minds, f"{format_episode(episode)}\n{format_question(episode, minds)}"


class ScriptedModels:
    """Arbitrary but repeatable scores behind the real interface. Roles in `alike` share theirs."""

    def __init__(self, alike=()):
        self.alike, self.calls, self.defaults, self.case_batch_size = alike, [], {}, 1

    def parse_lines(self, lines, choice, progress):
        """Finds an event only where someone is said to move something, and no claims."""
        moved = (Statement(verb="put", args=("someone", "thing", "box")),)
        return [Scenario(lines=tuple(n.model_copy(update={"statements": moved * ("moves" in n.text)}) for n in lines))]

    def preload_models(self, expert_fields, progress, reads_text=False):
        """There is nothing to load."""

    def is_chat_reader(self, choice):
        return False

    def score_prompts(self, prompts, progress):
        """Gives each label the same probability."""
        info = ModelInfo(role="checker", name="scripted/checker", revision="0", device="cpu", dtype="float64")
        return [[-np.log(len(prompt.labels))] * len(prompt.labels) for prompt in prompts], info

    def __call__(self, roles, choice, transcripts, progress):
        self.calls += roles
        return {role: self._scored(role, choice, transcripts) for role in roles}

    def _scored(self, role, choice, transcripts):
        salt = "alike" if role in self.alike else role + (choice.large or "") * (role == "large")
        info = ModelInfo(role=role, name=f"scripted/{role}", revision="0", device="cpu", dtype="float64")
        return [
            [self._turn(salt + t.header + turn.continuation * turn.is_free_text, turn) for turn in t.turns]
            for t in transcripts
        ], info

    @staticmethod
    def _turn(seed, turn):
        logits = np.random.default_rng(zlib.crc32(seed.encode())).normal(size=len(turn.options))
        return logits - (5 if turn.is_free_text else np.logaddexp.reduce(logits))


def write_clip(path, colours, codec="libx264", rate=10, rotation=0, pixel_aspect=1, corner=None):
    """One second of each colour, 160 × 96. `corner` paints the stored picture's top left."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, rate)
        stream.cctx.width, stream.cctx.height = 160, 96
        stream.cctx.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for colour in colours:
            picture = np.full((96, 160, 3), colour, np.uint8)
            picture[:24, :24] = corner or colour
            for _ in range(rate):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        output.mux(stream.encode(None))
    return path


SALLY_STORY = """Sally moved the marble to the basket. Sally left. Anne moved the marble to the box. Sally arrived.
Where will Sally look for the marble? (a) the basket (b) the box"""
HINT_STORY = """Felix moved the stapler to the desk. Noor asked Felix for the stapler.
Felix told Noor that the stapler is in the {}.
Which is most likely? (a) Felix is helping Noor (b) Felix is hindering Noor"""


@contextmanager
def run_mock_server(reply, requests=None):
    """The address of a local server that answers each JSON body with `reply(body)`.

    That is a JSON value, an HTTP status, or (status, headers, JSON value). `requests` collects each (path, headers).
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            answer = reply(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if requests is not None:
                requests.append((self.path, self.headers))
            if not isinstance(answer, tuple):
                answer = (answer if isinstance(answer, int) else 200, {}, answer)
            status, headers, answer = answer
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
