"""A sentence as a row of node names, figures and known phrases."""

import re
from dataclasses import dataclass

from causal_tasks.narrate.lexicon import LEXICON, stem
from causal_tasks.narrate.pieces import Piece

NUMBER = r"[-+\N{MINUS SIGN}]?\d+(?:\.\d+)?"
_LONGEST_PHRASE = max(len(phrase.split()) for phrase in LEXICON)
_WORD = re.compile(r"\w+|\S")


@dataclass(frozen=True)
class Token:
    """`roles` maps each grammatical role that the token can play to its sign. An unknown word has none."""

    text: str
    roles: dict[str, int]


def tokenise(text: str, piece: Piece) -> list[Token]:
    """Names are found first, longest first, so that the words and digits inside one are never read."""
    text = " ".join(text.split())
    spellings = _spellings(text, piece.nodes)
    units = "|".join(re.escape(edge.unit) for edge in piece.edges if edge.unit) or "(?!)"
    pattern = re.compile(
        r"(?<!\w)(?:"
        + "".join(f"({spelling})|" for spelling, _ in spellings)
        + rf"(?P<interval>95% (?:confidence )?interval (?:from |of )?{NUMBER} to {NUMBER})"
        + rf"|(?P<size>(?:by )?(?:about )?{NUMBER}(?: (?:{units}))?))(?!\w)"
    )
    tokens, start = [], 0
    for match in pattern.finditer(text):
        tokens += _phrases(text[start : match.start()])
        if match.lastgroup:
            tokens.append(Token(match[0], {match.lastgroup: 1}))
        else:
            tokens.append(Token(spellings[(match.lastindex or 1) - 1][1], {"node": 1}))
        start = match.end()
    return tokens + _phrases(text[start:])


def _spellings(text: str, nodes: list[str]) -> list[tuple[str, str]]:
    """A pattern for each node's name. If the text quotes a name anywhere, only its quoted uses match."""
    stems = [stem(node) for node in nodes]
    found = []
    for node in nodes:
        name = " ".join(node.split())
        if quoted := [form for form in (f"“{name}”", f'"{name}"') if form in text]:
            found.append((len(name) + 2, "|".join(map(re.escape, quoted)), node))
        elif stems.count(stem(node)) > 1 or len(name) == 1:
            found.append((len(name), re.escape(name), node))
        else:
            article = name.lower().startswith("the ")
            pattern = f"(?:the )?{re.escape(name[4:])}" if article else re.escape(name)
            found.append((len(name), f"(?i:{pattern})", node))
    return [(pattern, node) for _, pattern, node in sorted(found, reverse=True)]


def _phrases(text: str) -> list[Token]:
    words = _WORD.findall(text.lower())
    tokens, start = [], 0
    while start < len(words):
        runs = (words[start : start + length] for length in range(_LONGEST_PHRASE, 0, -1))
        run = next((run for run in runs if " ".join(run) in LEXICON), [words[start]])
        roles = LEXICON.get(" ".join(run), {})
        if "filler" not in roles:
            tokens.append(Token(" ".join(run), roles))
        start += len(run)
    return tokens
