"""The words that the checker can read, and what each can do in a sentence. Any other word is unreadable."""

import re
from collections import defaultdict
from itertools import product

# Each verb as: plain, third person, participle, -ing.
_MOVE_THINGS = {
    1: """raise raises raised raising, boost boosts boosted boosting, lift lifts lifted lifting,
        enhance enhances enhanced enhancing, promote promotes promoted promoting,
        elevate elevates elevated elevating, amplify amplifies amplified amplifying,
        stimulate stimulates stimulated stimulating, encourage encourages encouraged encouraging,
        strengthen strengthens strengthened strengthening, add_to adds_to added_to adding_to,
        push_up pushes_up pushed_up pushing_up, drive_up drives_up driven_up driving_up""",
    -1: """lower lowers lowered lowering, reduce reduces reduced reducing, cut cuts cut cutting,
        curb curbs curbed curbing, suppress suppresses suppressed suppressing,
        inhibit inhibits inhibited inhibiting, deplete depletes depleted depleting,
        lessen lessens lessened lessening, weaken weakens weakened weakening,
        dampen dampens dampened dampening, depress depresses depressed depressing,
        push_down pushes_down pushed_down pushing_down, drive_down drives_down driven_down driving_down,
        bring_down brings_down brought_down bringing_down""",
}
_MOVE_EITHER_WAY = {
    1: "increase increases increased increasing, expand expands expanded expanding",
    -1: """decrease decreases decreased decreasing, diminish diminishes diminished diminishing,
        shrink shrinks shrunk shrinking""",
}
_MOVE = {
    1: "rise rises risen rising, grow grows grown growing, climb climbs climbed climbing, "
    "go_up goes_up gone_up going_up",
    -1: "fall falls fallen falling, drop drops dropped dropping, decline declines declined declining, "
    "go_down goes_down gone_down going_down",
}
_NOUNS = {
    1: "increase increases rise rises growth gain gains boost",
    -1: "decrease decreases fall falls drop drops decline declines reduction reductions loss cut cuts",
}
_COMPARATIVES = {1: "more higher greater larger", -1: "less fewer lower smaller"}
_ADJECTIVES = {1: ("positive", "positively"), -1: ("negative", "negatively")}
_BE = ("is", "are")
_PLAIN = {
    "leads": "lead_to leads_to cause causes result_in results_in bring brings bring_about brings_about "
    "produce produces mean means trigger triggers make makes contribute_to contributes_to",
    "follows": "is_caused_by are_caused_by result_from results_from is_due_to are_due_to comes_from "
    "come_from stems_from stem_from is_the_result_of are_the_result_of is_driven_by are_driven_by",
    "goes_with": "goes_with go_with is_associated_with are_associated_with is_linked_to are_linked_to "
    "correlates_with correlate_with is_correlated_with are_correlated_with",
    "no_effect": "has_no_clear_effect_on have_no_clear_effect_on makes_no_clear_difference_to",
    "no_link": "has_no_clear_link_with have_no_clear_link_with",
    "when": "when if as whenever",
    "and": "and as_well_as",
    "but": "but while whereas yet",
    "while": "while",
    "which": "which",
    "to": "to",
    "comma": ",",
    "stop": ". ;",
    "filler": "the a an further itself also both each all still even then will directly "
    "in_turn meanwhile in_addition "
    "furthermore moreover additionally likewise similarly elsewhere at_the_same_time on_the_other_hand "
    "tends_to tend_to level_of levels_of amount_of number_of change_in which_is_no_proof_of_a_cause ( )",
}


def _lexicon() -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = defaultdict(dict)

    def add(role: str, sign: int, *phrases: str) -> None:
        for phrase in phrases:
            found[phrase.replace("_", " ")][role] = sign

    for role, phrases in _PLAIN.items():
        add(role, 1, *phrases.split())
    for sign in (1, -1):
        for verbs in f"{_MOVE_THINGS[sign]}, {_MOVE_EITHER_WAY[sign]}".split(","):
            plain, third, participle, ongoing = verbs.split()
            add("verb", sign, plain, third)
            add("passive", sign, *(f"{be} {participle} by" for be in _BE))
            add("modifier", sign, participle, ongoing)
            add("ongoing", sign, ongoing)
        for verbs in f"{_MOVE[sign]}, {_MOVE_EITHER_WAY[sign]}".split(","):
            plain, third, _, ongoing = verbs.split()
            add("moves", sign, plain, third)
            add("modifier", sign, ongoing)
        add("modifier", sign, *map(" ".join, product(_NOUNS[sign].split(), ("in", "of"))))
        for word in _COMPARATIVES[sign].split():
            add("modifier", sign, word, f"the {word}")
            add("the_more", sign, f"the {word}")
            add("moves", sign, *(f"{be} {word}" for be in _BE))
        adjective, adverb = _ADJECTIVES[sign]
        for have, noun in product(("has", "have"), ("effect", "impact", "influence")):
            add("verb", sign, f"{have} a {adjective} {noun} on")
        add("verb", sign, *(f"{adverb} {verb}{s}" for verb in ("affect", "influence") for s in ("", "s")))
        add("associated", sign, *(f"{be} {adverb} associated with" for be in _BE))
    return dict(found)


# A phrase's roles, each with the sign that it carries there.
LEXICON = _lexicon()
_WORDS = {word for phrase in LEXICON for word in phrase.split()} | {"not", "never", "interval", "about"}
_HARMLESS = {"the", "a", "an", "of", "for", "in", "on", "at", "by", "from", "to", "with"}
_ORDINARY = {"time", "hand", "level", "levels", "number", "amount", "change", "other", "same", "clear"}


def reads_as_grammar(name: str) -> bool:
    """Whether a node's name, left bare in a sentence, could be taken for part of the wording."""
    words = re.findall(r"\w+", re.sub(r"“[^“”]*”", "quoted", stem(name)))
    marked = re.search(r"^\W|^\d|[,;()]|\.(?!\w)", name)
    if marked or _WORDS.issuperset(words) or _HARMLESS & {words[0], words[-1]}:
        return True
    return not (_WORDS - _HARMLESS - _ORDINARY).isdisjoint(words)


def stem(name: str) -> str:
    """A name in lower case and without "the". Two names with the same stem must be put in quotes."""
    return name.lower().removeprefix("the ")
