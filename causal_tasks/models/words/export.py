"""The weights of a logged `words` model, with terms that mean the same in any corpus."""

from causal_tasks.models.interface import Exported, Fitted
from causal_tasks.models.words.vocabulary import term_keys


def export(fitted: Fitted) -> Exported:
    bags, weights = fitted.sample().bags, fitted.weights
    assert bags is not None
    kept = {name: weights[name] for name in ("coefficients", "intercepts", "idf")}
    return Exported(kept | {"terms": term_keys(bags)[weights["terms"]]})
