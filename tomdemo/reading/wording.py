"""Word a statement for use inside a question, naming people as the story does."""

from tomdemo.lemmas import lemmatize_noun
from tomdemo.records.statements import VERBS, Statement, format_person

_CLAUSE_TEMPLATES = {
    "hidden": "the {T} is in the {L}",
    "label": "the label on the {L} says {T}",
    "clear": "one can see what is in or on the {L}",
    "go": "{P} went to the {L}",
    "pass": "{P} left the {T} alone",
}


def format_clause(statement: Statement, story_text: str) -> str:
    verb = VERBS[statement.verb]
    template = verb.template if len(statement.args) == len(verb.slots) else verb.optional
    template = _CLAUSE_TEMPLATES.get(statement.verb, template[0].lower() + template[1:])
    if (thing := statement.slots.get("T")) and lemmatize_noun(noun := thing.split()[-1]) != noun:
        template = template.replace("{T} is", "{T} are")
    slots = statement.slots.items()
    return template.format_map({slot: format_person(n, story_text) if slot in "PQ" else n for slot, n in slots})
