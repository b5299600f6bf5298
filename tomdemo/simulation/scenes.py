"""Random multi-agent scenes, as statements and as text."""

from random import Random

from tomdemo.records.statements import EVENTS, VERBS, Line, Statement

_NAMES_BY_SLOT = {
    "P": "ada, bram, chidi, dalia, emil, farah, goran, hana, ivo, june, kofi, lena, sally, anne, maxi, tom",
    "T": "marble, key, apple, scarf, chocolate, ball, toy car, tea bag, reading glasses, coin, letter, spoon",
    "L": "basket, box, drawer, green tin, blue crate, suitcase, cupboard, shoe box, bucket, jar, tool chest",
    "R": "kitchen, hall, garden, attic, living room, study, garage, cellar",
}
_VERB_WEIGHTS = dict.fromkeys(EVENTS, 1) | {"put": 6, "enter": 4, "leave": 4, "tell": 2, "other": 0}
_QUESTION_TEMPLATES = {
    "seeks": "Where will {P} look for the {T}?",
    "thinks": "Where does {P} think the {T} is?",
    "expects": "Where does {P} think that {Q} searches for the {T}?",
    "is": "Where is the {T} really?",
    "was": "Where was the {T} at the beginning?",
}
_SYNONYMS = {
    "entered": ("enters", "walks into", "came into", "stepped into", "returned to"),
    "left": ("leaves", "went out", "exited the room", "goes away", "steps outside"),
    "arrived": ("comes back", "returned", "shows up"),
    "moved": ("moves", "transferred", "shifts", "carried"),
    "took": ("takes", "grabbed", "removed"),
    "looked in": ("opens", "checked", "searches"),
    "headed for": ("goes toward", "makes for"),
    "told": ("tells", "informed", "assures"),
    "wants": ("needs", "would like"),
}


def simulate_scene(rng: Random, event_count: int | None = None) -> tuple[Line, ...]:
    """Return lines with statements and empty text. Each observation is consistent with the item's location."""
    names_by_slot = {slot: rng.sample(names.split(", "), 3) for slot, names in _NAMES_BY_SLOT.items()}
    item = names_by_slot["T"][0]
    locations = {item: names_by_slot["L"][0]}
    events = [Statement(verb="in", args=(item, locations[item]))]
    for verb in rng.choices(list(_VERB_WEIGHTS), list(_VERB_WEIGHTS.values()), k=event_count or rng.randint(3, 8)):
        slots = {slot: rng.choice(names) for slot, names in names_by_slot.items()} | (
            {"T": item} if rng.random() < 0.8 else {}
        )
        slots["Q"] = rng.choice([person for person in names_by_slot["P"] if person != slots["P"]])
        if verb in ("in", "hidden", "see", "take") and locations.setdefault(slots["T"], slots["L"]) != slots["L"]:
            verb = "put"
        if verb in ("put", "take"):
            locations[slots["T"]] = slots["L" if verb == "put" else "P"]
        argument_count = len(VERBS[verb].slots)
        if VERBS[verb].optional and rng.random() < 0.4:
            argument_count -= 1
        events.append(Statement(verb=verb, args=tuple(slots[slot] for slot in VERBS[verb].slots[:argument_count])))
    verb = rng.choice(list(_QUESTION_TEMPLATES))
    question_slots = {"P": names_by_slot["P"][0], "Q": names_by_slot["P"][1], "T": item}
    claims = [
        Statement(verb=verb, args=tuple(question_slots.get(slot, location) for slot in VERBS[verb].slots))
        for location in names_by_slot["L"]
    ]
    return (
        *(Line(role="story", text="", statements=(event,)) for event in events),
        Line(role="question", text=""),
        *(Line(role="option", text="", statements=(claim,)) for claim in claims),
    )


def paraphrase_scene(rng: Random, scene: tuple[Line, ...]) -> tuple[Line, ...]:
    """Return `scene` with text on each line, using random synonyms for the verbs."""
    lines = []
    for line, text in zip(scene, format_scene(scene, " "), strict=True):
        for phrase, synonyms in _SYNONYMS.items():
            text = text.replace(f" {phrase}", f" {rng.choice((phrase, *synonyms))}")
        lines.append(line.model_copy(update={"text": text}))
    return tuple(lines)


def format_scene(scene: tuple[Line, ...], separator: str) -> list[str]:
    """Return the text of each line, with `separator` between the words of a name."""

    def join_name_words(statement: Statement) -> Statement:
        return statement.model_copy(update={"args": tuple(arg.replace(" ", separator) for arg in statement.args)})

    claim = join_name_words(scene[-1].statements[0])
    question = _QUESTION_TEMPLATES[claim.verb].format_map(
        {slot: name.title() if slot in "PQ" else name for slot, name in claim.slots.items()}
    )
    story_texts = [f"{join_name_words(line.statements[0]).sentence}." for line in scene if line.role == "story"]
    return [
        *story_texts,
        question,
        *(f"the {join_name_words(line.statements[0]).args[-1]}" for line in scene if line.role == "option"),
    ]
