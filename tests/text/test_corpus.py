import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_tasks.text.corpus import build_corpus, extend_corpus
from causal_tasks.text.stems import stem_texts

PIECES = ["Good soup", ". ", " but ", "rude staff", "5 stars", "\n", "Café's", "—", "don't", "  ", "wi-fi!"]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=8)


@settings(derandomize=True, deadline=None)
@given(TEXTS, TEXTS, st.randoms(use_true_random=False))
def test_extending_a_corpus_gives_what_cutting_afresh_does(old, new, random):
    tonight = [text for text in old * 2 if random.random() < 0.5] + new
    random.shuffle(tonight)
    texts = pd.Series(tonight, dtype="str")
    place = np.array([old.index(text) if text in old else -1 for text in tonight], dtype=int)
    extended = extend_corpus(build_corpus(pd.Series(old, dtype="str")), place, texts)
    pd.testing.assert_frame_equal(extended.clauses, build_corpus(texts).clauses)
    pd.testing.assert_frame_equal(extended.texts, build_corpus(texts).texts)


def test_stems_keep_their_texts_through_punctuation_and_empty_texts():
    stems = stem_texts(["", " Café's  wi-fi — bullied!", "...", "don't bully"])
    assert stems.vocabulary[stems.ids].tolist() == ["cafe", "wi", "fi", "bulli", "dont", "bulli"]
    assert stems.owner.tolist() == [1, 1, 1, 1, 3, 3]
