import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from causal_tasks.errors import InputError
from causal_tasks.models.data import Bags
from causal_tasks.models.finetuned.packing import Packer


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return AutoTokenizer.from_pretrained(tiny_encoder)


def bags_of(*units):
    """A unit is a list of reviews, a review a list of sentences, and "|" parts a sentence's clauses."""
    clauses = pd.DataFrame(
        (unit, f"{unit} {review}", f"{unit} {review} {sentence}", clause)
        for unit, reviews in enumerate(units)
        for review, sentences in enumerate(reviews)
        for sentence, text in enumerate(sentences)
        for clause in text.split("|")
    )
    rows, texts = pd.factorize(clauses[3])
    return Bags(
        np.searchsorted(clauses[0], np.arange(len(units) + 1)), rows, pd.Series(texts),
        sparse.csr_array((len(texts), 0)), np.empty(0), np.zeros(len(texts)),
        review=pd.factorize(clauses[1])[0], sentence=pd.factorize(clauses[2])[0],
    )  # fmt: skip


def packed(tokenizer, max_tokens, *units):
    """The sequences as text. The full stop is all that the tiny vocabulary lacks."""
    sequences = Packer(tokenizer, max_tokens).sequences(bags_of(*units))
    return ["".join(tokenizer.convert_ids_to_tokens(ids.tolist())).replace("[UNK]", ".") for ids in sequences]


def test_reviews_are_joined_by_sep_and_an_empty_bag_has_no_words(tokenizer):
    assert packed(tokenizer, 50, [], [["a", "b"], ["c"]], []) == [
        "[CLS][SEP]",
        "[CLS]a.b.[SEP]c.[SEP]",
        "[CLS][SEP]",
    ]


@pytest.mark.parametrize(
    ("max_tokens", "expected"),
    [
        (14, "[CLS]a.b.c.d.[SEP]n.o[SEP]"),
        (19, "[CLS]a.b.c.d.[SEP]n.o.p.q.[SEP]"),
        (23, "[CLS]a.b.c.d.e.[SEP]n.o.p.q.r.[SEP]"),
        (25, "[CLS]a.b.c.d.e.f.[SEP]n.o.p.q.r.[SEP]"),
    ],
)
def test_four_sentences_come_from_each_review_and_then_more_in_turns(tokenizer, max_tokens, expected):
    assert packed(tokenizer, max_tokens, ["abcdefg", "nopqrst"]) == [expected]


def test_the_clauses_of_a_sentence_count_as_one(tokenizer):
    assert packed(tokenizer, 17, [["a|b|c", *"defg"], "n"]) == ["[CLS]a.b.c.d.e.f.[SEP]n.[SEP]"]


@pytest.mark.parametrize("max_tokens", [8, 9, 10, 450])
def test_huge_bags_and_long_clauses_fill_the_limit_and_never_pass_it(tokenizer, max_tokens):
    bags = bags_of(["ab"] * 20_000, [["a " * 1000]])
    for ids in Packer(tokenizer, max_tokens).sequences(bags):
        assert max_tokens - 1 <= len(ids) <= max_tokens
        assert ids[-1] == tokenizer.sep_token_id != ids[-2]


def test_a_special_token_that_a_reviewer_typed_stays_text(tokenizer):
    (text,) = packed(tokenizer, 50, [["a [SEP] b [CLS]"]])
    assert text.count("[SEP]") == text.count("[CLS]") == 1


def test_every_token_knows_its_whole_word(tokenizer):
    (passage,) = Packer(tokenizer, 8).passages(bags_of([["Zq"], ["Xqzzq"]]), np.array([0]))
    spelled = [None if word is None else passage.words[word] for word in passage.word_ids]
    assert spelled == [None, "zq", "zq", "", None, "xqzzq", "xqzzq", None]


def test_a_byte_level_tokenizer_reads_clauses_as_it_would_running_text():
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    text = " good food. slow service!"
    backend.train_from_iterator([text], trainers.BpeTrainer(special_tokens=["<s>", "</s>", "<pad>"]))
    with pytest.raises(InputError, match="lacks a CLS"):
        Packer(PreTrainedTokenizerFast(tokenizer_object=backend), 50)
    own = PreTrainedTokenizerFast(
        tokenizer_object=backend, cls_token="<s>", sep_token="</s>", pad_token="<pad>"
    )
    (passage,) = Packer(own, 50).passages(bags_of([["good food", "slow service!"]]), np.array([0]))
    assert passage.ids == own.encode(f"<s>{text}</s>")
    assert passage.words == ["good", "food", "", "slow", "service", ""]
