"""Leave each aspect out of the simulator's study in turn, and see where discovery ranks it.

Run with `python -m benchmarks.discovery`. The simulator's buildings and teachers are never in the study,
move ratings, and are in most reviews, so they rightly compete for the first places.
`--traits` puts them in the study.
"""

import argparse
import tempfile

from causal_tasks import discover
from causal_tasks.labels.keywords import find_keywords
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.study import Aspect, load_pack
from causal_tasks.text.stems import stem_texts

TRAITS = [
    Aspect(name="teachers", keywords=("teacher", "aide")),
    Aspect(
        name="buildings", keywords=("building", "campus", "facility", "classroom", "playground", "grounds")
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--level", choices=("entity", "review"), default="entity")
    parser.add_argument("--traits", action="store_true")
    given = parser.parse_args()
    reviews, pack = simulate_schools(seed=given.seed, level=given.level).reviews, load_pack("schools")
    with tempfile.TemporaryDirectory() as home:
        for left_out in pack:
            others = [aspect for aspect in pack if aspect != left_out] + (TRAITS if given.traits else [])
            proposals = discover(reviews, home=home, aspects=others).topics.proposals
            # A proposal is the aspect if at least half of its first six keywords are the aspect's own.
            ranks = [
                rank
                for rank, each in enumerate(proposals, start=1)
                if find_keywords(stem_texts(each.keywords[:6]), [left_out]).mean() >= 0.5
            ]
            print(f"{left_out.name}: rank {ranks[0] if ranks else 'none'} of {len(proposals)}")
            for each in proposals[:5]:
                print(f"    {each.association:.3f} {each.contrast}: {', '.join(each.keywords)}")


if __name__ == "__main__":
    main()
