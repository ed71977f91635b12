"""How much of the weight in g- falls on the planted complaint, in the paper's benchmark at p = 0.9."""

import re

from benchmarks.accuracy import CASES, DEFAULTS, drawn_sample, teachers
from benchmarks.common import parser
from causal_tasks.audit.documents import Documents
from causal_tasks.models.frozen.explain import explain_frozen
from causal_tasks.models.frozen.network import fit_frozen
from causal_tasks.simulate.planted import COMPLAINTS
from causal_tasks.store import open_store
from causal_tasks.text.encoder import Encoder
from causal_tasks.text.pretrained import locate


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--draws", type=int, default=3)
    given = arguments.parse_args()
    table = teachers(given.data)
    ground = Documents.of(table["text"].tolist(), COMPLAINTS, DEFAULTS, open_store(given.home))
    reader = Encoder(locate(DEFAULTS.encoder)[0]).reader
    planted = set(re.findall(r"\w+", " ".join(COMPLAINTS).lower()))
    for number in range(given.draws):
        _, sample = drawn_sample(CASES[0], number, 0, ground, table["rating"].to_numpy())
        found = explain_frozen(fit_frozen(sample, 0.5, 0).weights, sample, reader)
        share = sum(term.weight for term in found.terms["g-"] if term.word in planted)
        print(f"{share:.1%} on planted words; convergence delta {found.convergence_delta['g']:.1%}")


if __name__ == "__main__":
    main()
