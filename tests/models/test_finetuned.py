import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from causal_tasks.models.finetuned import network as finetuned
from causal_tasks.models.finetuned.attention import word_attention
from causal_tasks.models.finetuned.network import TunedNetwork
from causal_tasks.models.finetuned.packing import Passage
from causal_tasks.text.pretrained import Hardware

KINDS = ["bert", "distilbert", "roberta", "xlm-roberta", "mpnet", "electra"]


@pytest.fixture(params=KINDS)
def folder(request, tiny_encoder, tmp_path):
    """Three layers, with weights large enough that every token matters."""
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder, pad_token="[UNK]")
    tokenizer.save_pretrained(tmp_path)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    config = AutoConfig.for_model(
        request.param, vocab_size=len(tokenizer), pad_token_id=1, initializer_range=0.2, **sizes
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    return tmp_path


@pytest.fixture
def sequences():
    random = np.random.default_rng(0)
    return [random.integers(5, 50, length) for length in (7, 30, 2, 30, 12, 29)]


def network_in(folder, dtype, monkeypatch):
    monkeypatch.setattr(finetuned, "hardware", lambda: Hardware(torch.device("cpu"), dtype))
    monkeypatch.setitem(finetuned._TOKENS_AT_ONCE, "cpu", 64)
    return TunedNetwork(folder, 64)


def stock_outputs(stock, heads, sequences):
    states = [stock(input_ids=torch.tensor(ids)[None])[0][0, 0] for ids in sequences]
    return heads(torch.stack(states)[None])[0]


def test_outputs_and_gradients_are_those_of_the_stock_model_on_each_text_alone(
    folder, sequences, monkeypatch
):
    network, stock = network_in(folder, torch.float32, monkeypatch), AutoModel.from_pretrained(folder)
    expected = stock_outputs(stock, network.heads, sequences)
    expected.sum().backward()
    for part, outputs in network.parts(sequences, np.arange(len(sequences))):
        torch.testing.assert_close(outputs, expected[part], atol=1e-5, rtol=0)
        outputs.sum().backward()
    own, theirs = (
        {name: weight.grad for name, weight in model.named_parameters()} for model in (network.encoder, stock)
    )
    torch.testing.assert_close(own, theirs, atol=1e-4, rtol=1e-3)


def test_a_checkpoint_is_the_stock_models_weights_and_bf16_stays_near_them(folder, sequences, monkeypatch):
    network, stock = network_in(folder, torch.bfloat16, monkeypatch), AutoModel.from_pretrained(folder)
    with torch.no_grad():
        for weight in stock.parameters():
            weight += 0.05 * torch.randn_like(weight)
    rest = {name: value for name, value in network.checkpoint().items() if not name.startswith("encoder.")}
    network.restore(rest | {f"encoder.{name}": value.numpy() for name, value in stock.state_dict().items()})
    expected = stock_outputs(stock, network.heads, sequences).detach()
    torch.testing.assert_close(network.predict(sequences, np.arange(6)), expected, atol=0.01, rtol=0)


def test_attention_is_the_stock_models_from_cls_in_its_last_layer(folder, sequences, monkeypatch):
    network = network_in(folder, torch.float32, monkeypatch)
    network.encoder.set_attn_implementation("eager")
    stock, ids = AutoModel.from_pretrained(folder, attn_implementation="eager"), sequences[0].tolist()
    weights = stock(torch.tensor([ids]), output_attentions=True).attentions[2][0, :, 0, 1:-1].mean(0).detach()
    found = word_attention(network, Passage(ids, [None, *range(5), None]))
    assert found == pytest.approx((weights / weights.sum()).numpy(), abs=1e-5)
