"""`whystars teach`: fine-tune a language model to tell pieces of a map in your own words."""

from argparse import Namespace
from pathlib import Path

from causal_tasks.commands.arguments import Printed
from causal_tasks.errors import InputError
from causal_tasks.ingest.tables import read_table

COLUMNS = ("piece", "sentence")


def read_pairs(file: str) -> list[tuple[str, str]]:
    frame = read_table(file).rename(columns=lambda name: str(name).strip().lower())
    if any(list(frame.columns).count(name) != 1 for name in COLUMNS):
        raise InputError(
            f"{file} has the columns {', '.join(frame.columns)}. "
            "It needs one named piece and one named sentence."
        )
    rows = frame[list(COLUMNS)].dropna(how="all").astype("str").fillna("")
    return list(rows.itertuples(index=False, name=None))


def teach(given: Namespace) -> Printed:
    pairs, output = read_pairs(given.file), Path(given.output).expanduser()
    from causal_tasks.narrate.language_teaching import teach

    losses = teach(pairs, given.model, output, given.epochs, given.learning_rate)
    return (
        {"model": str(output), "pairs": len(pairs), "losses": losses},
        f"Taught {given.model} with {len(pairs):,} pairs. Use it: whystars narrate MAP.csv --model {output}",
    )
