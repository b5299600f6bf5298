"""The words that the household grammar accepts, by role and by context.

A `Rule` lists words, with verbs as lemmas. Its contexts are patterns over the neighbouring symbols: lemmas, `#room`,
`#place`, `#item`, `#agent`, `#open`, `#close`, `#take`, `#not`, `#start` and `#end`. Adverbs are omitted from contexts.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    """Accept the space-separated `words` where `left` matches the preceding symbols and `right` the following ones."""

    words: str
    left: str = ""
    right: str = ""


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _join_alternatives(text: str) -> str:
    return f"(?:{'|'.join(text.split())})"


OPEN = r"(?:re-?)?open(?:s|ed|ing)?|(?:(?:re-?)?check|inspect)(?:s|ed|ing)?|examin(?:e|es|ed|ing)"
CLOSE = r"clos(?:e|es|ed|ing)|shut(?:s|ting)?"
TAKE = r"grab(?:s|bed|bing)?|(?:tak|retriev)(?:e|es|ing|ed)|took|(?:pick|fetch|collect)(?:s|ed|ing)?"
NEGATION = r"not|never|without|\w+n't"

PRONOUNS = {
    **dict.fromkeys(("he", "him", "his", "himself"), "he"),
    **dict.fromkeys(("she", "her", "herself"), "she"),
    "they": "they",
}
"""The subject form of each personal pronoun."""
PERSON_NOUNS = _split_words("""
    mother mum mom father dad parent brother sister sibling son daughter child baby husband wife partner aunt uncle
    cousin niece nephew grandmother grandma grandfather grandpa friend boyfriend girlfriend roommate flatmate neighbour
    neighbor colleague boss teacher guest visitor stranger man woman boy girl
""")
TITLES = _split_words("mr mrs ms miss dr doctor professor aunt uncle grandma grandpa little young old captain")

_CONNECTIVES = """
    then also too additionally furthermore moreover finally lastly firstly secondly thirdly meanwhile however similarly
    specifically namely particularly notably currently presently just simply only
"""
ACTION_ADVERBS = _split_words(f"""{_CONNECTIVES}
    first initially originally subsequently afterward afterwards thereafter later now soon shortly eventually ultimately
    consequently immediately instantly promptly again still straight directly sequentially successively consecutively
    respectively individually systematically methodically meticulously thoroughly carefully cautiously gently softly
    quietly silently firmly securely tightly properly fully completely quickly swiftly rapidly briskly hastily hurriedly
    slowly steadily leisurely casually calmly briefly momentarily purposefully deliberately decisively confidently
    eagerly curiously diligently neatly smoothly duly likewise further onward onwards forward ahead here
""")
DESCRIPTION_ADVERBS = _split_words(f"""{_CONNECTIVES}
    respectively neatly tidily carefully safely securely snugly comfortably conveniently casually elegantly tastefully
    nicely beautifully prominently proudly fully completely entirely totally collectively together solely merely
    modestly sparsely minimally generously oddly strangely curiously interestingly surprisingly unusually unexpectedly
    peculiarly intriguingly conversely likewise yet here altogether quietly well well-equipped well-stocked
""")

_MOTION_VERBS = """
    walk go head move proceed advance stride stroll amble saunter wander march step run hurry rush dash jog travel
    venture journey navigate transition continue progress return come cross turn shift relocate migrate meander trek
    drift traverse veer pivot retreat backtrack circle double switch gravitate maneuver manoeuvre pace pad shuffle
    hasten race sprint tiptoe climb pop nip swing set get draw arrive detour embark depart exit
"""
_APPROACH_VERBS = "approach reach visit revisit near enter re-enter reenter"
_PENDING_VERBS = "prepare intend plan aim attempt try hope ready poise about yet"
_OBSERVE_VERBS = "see find notice spot discover reveal"
_MOTION = _join_alternatives(_MOTION_VERBS)
_ACTION = "(?:#open|#close|#take)"
_PENDING_ACTION = f"(?:(?:pull|swing)(?: it)? )?{_ACTION}"
_LOCATION = "(?:#place|#room)"
_PATH = "(?:to|towards?|into|for|back|over|through|around|across|from|#room)"
_ROUTE_NOUNS = "way journey path route course trip tour search exploration quest walk attention focus gaze steps move"
_REPEAT_NOUNS = "action actions process procedure pattern routine sequence step steps thing behavior behaviour act"
_OTHER_NOUNS = "task tasks activity activities inspection destination moment time room"
ABSTRACT_NOUNS = _split_words(
    f"{_ROUTE_NOUNS} {_REPEAT_NOUNS} {_OTHER_NOUNS} direction vicinity verge brink cusp point intent intention"
    " stop pause door doors lid order manner fashion"
)
"""Nouns that do not name an item in an action sentence. Each still needs a rule."""

ACTION_RULES = (
    Rule(", ; : and but before after once upon when where which that this these there #agent #room #place #open #take"),
    Rule("#not in inside into within at on to toward towards through via from by with both each one the same as well"),
    Rule("#close", right="(?!to #place)"),
    Rule("#close closer", left=_MOTION, right="to"),
    Rule("next last following having done so because of all up back over past along across around"),
    Rule(_MOTION_VERBS, right="(?!it |them |#item |#place )"),
    Rule(_APPROACH_VERBS),
    Rule("be", right="(?!to )"),
    Rule("be", left="action|step|steps|move|destination|stop", right="to"),
    Rule("situate locate position station stand start begin commence finish end conclude complete resume front"),
    Rule("stop pause halt linger", right="at|by|in|near|before|there|to #open|and|,|be|#end"),
    Rule("stay remain", right="in|at|there"),
    Rule("find", right="#agent"),
    Rule("leave", right="#room|for|room"),
    Rule("pass bypass skip ignore", right=f"(?:by |through )?{_LOCATION}"),
    Rule("out", left=f"#take|#take (?:it|#item)|{_MOTION}", right="(?!of (?!#place|#room|it))"),
    Rule("off down away", left=_MOTION),
    Rule("off", right="#place"),
    Rule("for", left=f"{_MOTION}|make|leave|reach|same|repeat|this|back|{_join_alternatives(_REPEAT_NOUNS)}"),
    Rule("for", right="each|both|#place"),
    Rule("for", left="leave #room", right="#room"),
    Rule("had", right="#not|finish|complete"),
    Rule("lead", right="#agent|to|back"),
    Rule("subsequent prior", right="to"),
    Rule("make", right=f"{_join_alternatives(_ROUTE_NOUNS)}|for|stop|back"),
    Rule("direct redirect retrace change", right=f"#agent|direction|{_join_alternatives(_ROUTE_NOUNS)}"),
    Rule("way", left="make|find|navigate|on|along|same"),
    Rule(
        _ROUTE_NOUNS.removeprefix("way"),
        right=f"{_PATH}|be|in|by|at|of|with|and|,|#end|continue|end|conclude|lead|#take|shift|turn",
    ),
    Rule(f"{_REPEAT_NOUNS} {_OTHER_NOUNS} direction vicinity order manner fashion succession"),
    Rule("door doors lid contents", left="#open|#close"),
    Rule("it them", left=f"{_ACTION}|{_join_alternatives(_APPROACH_VERBS)}|to|towards?|in|inside|into|of|from|up|do"),
    Rule("pull swing push slide slam secure seal pop fling", right="(?:it |them |door )?(?:#open|#close)"),
    Rule("it them door", right="#open|#close"),
    Rule("secure seal", right="it"),
    Rule("it", left="secure|seal"),
    Rule("follow", right="by|this|that|same|suit"),
    Rule("final initial exact very similar brief short quick general", right="|".join(ABSTRACT_NOUNS)),
    Rule("repeat perform replicate"),
    Rule("do", right=f"same|this|that|so|with|for|#not|{_join_alternatives(_REPEAT_NOUNS)}"),
    Rule("have", right=f"#open|#close|#not|yet|do|finish|complete|{_MOTION}|{_join_alternatives(_APPROACH_VERBS)}"),
    Rule("decide choose opt", right=f"(?:#not )?to (?:{_ACTION}|{_MOTION}|{_join_alternatives(_APPROACH_VERBS)})"),
    Rule(f"{_PENDING_VERBS} verge brink cusp intent intention", right=f"(?:#agent )?(?:to|of|on) {_PENDING_ACTION}"),
    Rule("yet", left=r"#not(?: \S+){0,3}"),
    Rule("seem appear seemingly apparently", right=f"(?:to be )?{_join_alternatives(_PENDING_VERBS)}"),
    Rule("behind", left="#close(?: it| #place| door)?", right="#agent"),
    Rule("interact", right="with (?:#place|it)"),
    Rule("it", left="interact with"),
    Rule(f"remove touch disturb stop pause {_OBSERVE_VERBS}", left="#not", right="(?!to |#open|#close|#take)"),
    Rule("any anything item items it", left="#not (?:#take(?: up| out)?|remove|touch|disturb|find|see)(?: any)?"),
    Rule("interest", left="(?:nothing|anything) of"),
    Rule("more", left="once"),
    Rule("right", right="after|away|back|to|up"),
    Rule("away", left="right"),
    Rule(_OBSERVE_VERBS, right="#item|nothing|anything"),
    Rule("nothing anything", left=f"#take|{_join_alternatives(_OBSERVE_VERBS)}"),
    Rule("#item", left=f"#take(?: up| out)?|{_join_alternatives(_OBSERVE_VERBS)}(?: #item(?: and)?)*"),
    Rule("#item", left=f"to|towards?|for|direction of|{_join_alternatives(_APPROACH_VERBS)}"),
)

_CONTAINING_VERBS = """
    contain hold house store feature include harbor harbour boast display showcase support accommodate conceal hide keep
    reveal carry host offer have comprise consist compose encompass possess bear sport shelter enclose present provide
    exhibit incorporate cradle stash fill stock adorn top load pack equip furnish fit outfit decorate grace occupy
    complete accompany complement appoint
"""
_LYING_VERBS = """
    be lie lay sit rest stand wait await reside remain place locate situate position arrange tuck nestle scatter spread
    stack set perch hang stow pile strew line cook bake chill cool warm heat exist
"""
DESCRIPTION_RULES = (
    Rule(", ; : and but while whereas although though with plus along alongside as which that where there there's it"),
    Rule("it's its they them their this these each both one ones two three four another other others rest last next"),
    Rule("#room #place #item #building in inside within on upon atop across full laden"),
    Rule("empty bare vacant unoccupied unused simple spacious cozy cosy"),
    Rule("a an the some several single respective total addition contrast room rooms area space furniture"),
    Rule("item items things contents"),
    Rule(f"{_CONTAINING_VERBS} {_LYING_VERBS}"),
    Rule("all", right="(?!but )"),
    Rule("nothing", right="but|#end|,|and|in|inside|on"),
    Rule("of", left="consist|compose|comprise|full|one|two|three|each|both|all|top|inside|up|rest|total|contents"),
    Rule("of", right="#room|#building|furniture|which"),
    Rule("home", right="to"),
    Rule("home", left="the|a|this"),
    Rule("no without devoid", right="(?:of )?(?:any )?(?:items?|contents|anything)"),
    Rule("of any anything", left="without|devoid(?: of)?"),
    Rule("to", left="home|addition|host|move(?: on)?"),
    Rule("move", left="#start", right="(?:on )?to #room"),
    Rule("by", left="accompany|complement|occupy|adorn|grace"),
    Rule("make", right="up"),
    Rule("up", left="make"),
    Rule("away", left="tuck|store|stow|hide|stash"),
    Rule("out", left="lay|set|spread|fit"),
    Rule("at", right="present|#place"),
    Rule("come", right="with|equip|furnish|complete"),
    Rule("serve", right="as"),
    Rule("use", left="be", right="to (?:store|hold|keep)|for"),
    Rule("to for", left="be use"),
    Rule("divide into", right="(?:into )?#room"),
    Rule("leave", left="be", right="on|in|inside|empty"),
    Rule("you you'll", right="(?:can |will )?(?:find|see)"),
    Rule("can will", right="(?:be )?(?:find|see|spot)"),
    Rule("find see spot", left="be|you|you'll|can|will|#item"),
    Rule("do", left="as|so"),
    Rule("so", right="do"),
    Rule("except save apart aside", left="empty(?: ,)?"),
    Rule("for from", left="as|empty(?: ,)? (?:except|save|apart|aside)"),
)
PAST_STATE_VERBS = _split_words("was were had held lay sat stood contained")
PRESENT_STATE_VERBS = _split_words("is are has have holds hold contains contain lies sits stands there's")
"""In a description with one of these, a word in `PAST_STATE_VERBS` describes a state that may have ended."""

CLAIM_WORDS = _split_words("is are was has have been does do that and probably likely most currently now")
"""The words that an option or a condition may have outside its subject, goal and belief."""
CONDITION_WORDS = CLAIM_WORDS | _split_words("if given assuming suppose we know")
QUESTION_WORDS = CLAIM_WORDS | _split_words("""
    which what where one of the a these those two three following statement statements option options answer choice
    hypothesis explanation guess item items object thing goal belief about more probable plausible likelier likeliest
    best highest probability true correct right accurate to be did can we you would say so then here based on from
    according story description actions behavior behaviour describes explains looking searching hunting seeking for
    trying hoping get find fetch grab take want wants need needs after think thinks believe believes choose select
""")

OPERATORS = _split_words("""
    no not never without none nor neither cannot zero nobody except excluding instead rather against hardly barely
    scarcely almost nearly unable short lack miss absent gone devoid fail refuse avoid decline neglect forget skip omit
    refrain forgo resist false untrue incorrect wrong least less unlikely improbable impossible eliminate exclude
    could might may would should must maybe perhaps possibly or either unless whether if pretend imagine dream wish
    think believe know remember wonder consider contemplate doubt suppose say tell ask claim watch
    yesterday tomorrow twice thrice times put drop remove
""")
"""Words that negate, hedge, displace or repeat a statement. They disable the fallback for unknown words."""
DESCRIPTION_OPERATORS = OPERATORS | _split_words("used formerly previously earlier move take under behind")
OPERATOR_HOMOGRAPHS = _split_words("watch watches drop drops short shorts")
"""Forms of `OPERATORS` that can also be part of an item's name."""
PRO_FORMS = _split_words("""
    both all any anything everything something nothing else other others another same former latter above one ones
    it them him her this that these those what whatever someone somebody anyone everyone
""")
"""Words that stand for a noun phrase, and so do not name an item."""
