"""What a language model is asked. The examples' sentences are model-labelled."""

from causal_tasks.narrate.maps import Edge
from causal_tasks.narrate.pieces import Piece, linearise

MAX_NEW_TOKENS = 96
EXAMPLES = (
    (
        (Edge("rainfall", "soil moisture", 1), Edge("soil moisture", "fire risk", -1)),
        "Rainfall increases soil moisture, which in turn reduces fire risk.",
    ),
    (
        (Edge("noise", "sleep", -1), Edge("exercise", "sleep", 1)),
        "Noise lowers sleep, while exercise raises sleep.",
    ),
    (
        (Edge("tolls", "traffic", -1), Edge("tolls", "revenue", 1), Edge("tolls", "bus use", 1)),
        "Tolls decrease traffic and increase revenue and bus use.",
    ),
    ((Edge("shoe size", "reading age", 1, "association"),), "Shoe size goes with higher reading age."),
    ((Edge("wall colour", "output", 0),), "Wall colour has no clear effect on output."),
)
_TASK = "Write the causal links as one sentence."
_LEGEND = " <POS> means increases and <NEG> means decreases."


def prompt(line: str, shots: int = 0, tags: bool = True) -> str:
    """The request for a sentence about a linearised piece, after the first `shots` examples."""
    shown = [f"Links: {linearise(Piece(edges), tags)}\nSentence: {text}" for edges, text in EXAMPLES[:shots]]
    return "\n\n".join([_TASK + (_LEGEND if tags else ""), *shown, f"Links: {line}\nSentence:"])
