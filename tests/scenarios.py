"""Build and solve scenarios without a Lab."""

from random import Random

from hypothesis import strategies as st

from tests.helpers import ScriptedModels
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.scoring import ScoreCache
from tomdemo.parsing.household.story import parse_story
from tomdemo.parsing.notation import parse_statements
from tomdemo.records.household import convert_story
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import EDITABLE_VERBS, Line
from tomdemo.world.compiler import compile_scenario

RATIONAL = PlannerSettings(policy="rational")
NAMES = {
    "P": ["ada", "bo", "cy"],
    "T": ["key", "pen", "hat"],
    "L": ["box", "jar", "shelf"],
    "R": ["hall", "attic"],
}
QUERIES = [
    ("wants ada, key | wants ada, pen", ""),
    ("wants ada, key | wants ada, pen | wants ada, hat", "not thinks ada, key, jar"),
    ("thinks ada, key, box | thinks ada, key, jar | thinks ada, key, shelf", ""),
    ("thinks ada, key, box | not thinks ada, key, box", ""),
    ("seeks ada, key, box | seeks ada, key, jar | wonders ada, key", ""),
    ("thinks ada, key, box | thinks ada, pen, box", ""),
    ("expects ada, bo, key, box | expects ada, bo, key, jar", ""),
    ("expects ada, bo, cy, ada, key, box | expects ada, bo, cy, ada, key, jar", ""),
    ("is key, box | is key, jar | was key, shelf", ""),
    ("helps ada, bo | hinders ada, bo | ignores ada, bo", "least"),
]


def build_scenario(events, options, conditions="", question="Which?"):
    """`events` are separated by ";", each in a line of its own, and `options` by "|"."""
    rows = [
        *(("story", event, event) for event in events.split(";")),
        ("question", question, conditions),
        *(("option", option.strip(), option) for option in options.split("|")),
    ]
    return Scenario(
        lines=tuple(Line(role=role, text=text, statements=parse_statements(own, role)) for role, text, own in rows)
    )


def parse_household(text):
    return convert_story(parse_story(text), text)


def solve_scenario(scenario, settings=RATIONAL, models=None, parent=None, ignores_decline=False):
    cache = ScoreCache(models or ScriptedModels(), settings.models)
    if parent:
        cache.add_plan(parent)
    plan = compile_scenario(scenario, settings)
    return solve_plan(plan.model_copy(update={"declined": ()}) if ignores_decline else plan, cache)


def solve_household(text):
    return solve_scenario(parse_household(text))


def generate_events(rng, count):
    """Return random events of every verb, most of them about Ada and the key."""
    verbs = {name: verb for name, verb in EDITABLE_VERBS["story"].items() if name != "other"}
    weights = [5 if name in ("put", "go", "look", "see", "take", "tell", "in") else 1 for name in verbs]
    events = []
    for name in rng.choices(list(verbs), weights, k=count):
        names = {slot: rng.choices(pool, [4, 1, 1][: len(pool)])[0] for slot, pool in NAMES.items()}
        names["L"] = rng.choice(NAMES["L"])
        names["V"] = rng.choice(["wet", "dry"])
        names["Q"] = rng.choice([person for person in NAMES["P"] if person != names["P"]])
        if name == "pass" and rng.random() < 0.5:
            names["T"] = names["L"]
        slots = verbs[name].slots[:-1] if verbs[name].optional and rng.random() < 0.4 else verbs[name].slots
        events.append(f"{name} {', '.join(names[slot] for slot in slots)}")
    return events


@st.composite
def draw_random_case(draw):
    """Return a list of events, the options and the conditions."""
    rng = Random(draw(st.integers(0, 10**6)))
    return generate_events(rng, rng.randint(2, 14)), *rng.choice(QUERIES)
