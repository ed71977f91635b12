import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from string import ascii_letters

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.narrate.language import writer
from causal_tasks.narrate.language_endpoint import KEY_VARIABLE
from causal_tasks.narrate.maps import Edge, SignedMap
from causal_tasks.narrate.pieces import Piece, linearise
from causal_tasks.narrate.story import narrate

UP, DOWN = (Piece((Edge("rain", "crops", sign, size=0.731),)) for sign in (1, -1))
PAIRS = [(linearise(UP), "rain raises crops"), (linearise(DOWN), "rain lowers crops")]
KEY = "sk-not-a-real-key"


def completion(text):
    return 200, {"choices": [{"message": {"content": text}}]}


@pytest.fixture
def server(monkeypatch):
    """Answers with its `replies` in turn, repeating the last, and keeps what it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            own.seen.append((self.path, self.headers["Authorization"], body))
            status, document = own.replies[min(len(own.seen), len(own.replies)) - 1]
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv(KEY_VARIABLE, KEY + "\n")
    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.seen, own.replies = [], [completion("Rain raises crops.")]
        own.url = f"http://127.0.0.1:{own.server_port}/v1"
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


@pytest.fixture(scope="module", params=["seq2seq", "causal"])
def tiny(request, tmp_path_factory):
    """A model with random weights whose vocabulary, like T5's, has no "<"."""
    import torch
    import transformers as hf
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["<pad>", "</s>", "<unk>", *ascii_letters, "[POS]", "[NEG]", "rain", "crops", "raises", "lowers"]
    backend = Tokenizer(models.WordLevel({word: place for place, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    folder = tmp_path_factory.mktemp("tiny")
    special = {"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
    if request.param == "causal":
        del special["pad_token"]
    hf.PreTrainedTokenizerFast(tokenizer_object=backend, **special).save_pretrained(folder)
    torch.manual_seed(0)
    shared = {"vocab_size": len(words), "eos_token_id": 1, "hidden_size": 32, "num_hidden_layers": 1}
    if request.param == "seq2seq":
        sizes = {"d_kv": 8, "d_ff": 32, "num_heads": 4, "num_decoder_layers": 1}
        config = hf.T5Config(**shared, **sizes, decoder_start_token_id=0, dropout_rate=0.0)
        hf.T5ForConditionalGeneration(config).save_pretrained(folder)
    else:
        config = hf.LlamaConfig(**shared, intermediate_size=32, num_attention_heads=4, bos_token_id=None)
        hf.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def test_an_endpoint_gets_the_key_and_the_piece_without_its_sizes(server):
    assert writer("small", endpoint=server.url + "/")([UP]) == ["Rain raises crops."]
    [(path, authorisation, body)] = server.seen
    assert (path, authorisation) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert json.loads(body)["model"] == "small"
    assert "<S> <H> rain <POS> <T> crops <E>" in body
    assert "0.73" not in body


@pytest.mark.parametrize("shots", [0, 3])
def test_without_tags_the_prompt_is_the_same_for_either_sign(server, shots):
    writer("small", endpoint=server.url, shots=shots, tags=False)([UP, DOWN])
    first, second = (body for *_, body in server.seen)
    assert first == second
    assert first.count("<S>") == shots + 1


def test_a_sentence_with_the_wrong_sign_is_replaced(server):
    write = writer("small", endpoint=server.url)
    shares = [narrate(SignedMap((Edge("rain", "crops", sign),)), write).replaced_share for sign in (1, -1)]
    assert shares == [0, 1]


def test_a_busy_endpoint_is_asked_again_and_only_its_first_line_is_kept(server):
    server.replies = [(429, {}), completion("\nRain raises crops.\n\nLinks: more"), completion(None)]
    assert writer("small", endpoint=server.url)([UP, DOWN]) == ["Rain raises crops.", ""]


@pytest.mark.parametrize(
    ("status", "remedy"),
    [(307, "Redirects are not followed"), (401, KEY_VARIABLE), (404, "'small'"), (200, "chat completion")],
)
def test_a_refusal_names_its_remedy_and_never_the_key(server, caplog, status, remedy):
    server.replies = [(status, {"error": f"Wrong key {KEY}"})]
    with caplog.at_level("DEBUG"), pytest.raises(InputError, match=remedy) as raised:
        writer("small", endpoint=server.url)([UP])
    assert KEY not in str(raised.value) + caplog.text
    assert len(server.seen) == 1


def test_a_malformed_address_or_key_is_refused_before_any_request(server, monkeypatch):
    for address in (server.url.removeprefix("http://"), server.url.replace("//", f"//me:{KEY}@")):
        with pytest.raises(InputError, match="address") as raised:
            writer("small", endpoint=address)
        assert KEY not in str(raised.value)
    monkeypatch.setenv(KEY_VARIABLE, "two\nlines")
    with pytest.raises(InputError, match=KEY_VARIABLE):
        writer("small", endpoint=server.url)
    assert not server.seen


def test_a_key_goes_over_plain_http_only_to_this_machine(server, monkeypatch):
    monkeypatch.setattr("causal_tasks.narrate.language_endpoint._LOOPBACK", ())
    with pytest.raises(InputError, match="unencrypted"):
        writer("small", endpoint=server.url)


def test_a_taught_model_tells_the_signs_apart_by_their_tags(whystars, tiny):
    pd.DataFrame(PAIRS, columns=["Piece", " Sentence"]).to_csv("pairs.csv", index=False, encoding="utf-8-sig")
    command = ["teach", "pairs.csv", "--model", tiny, "--output", "taught"]
    assert whystars(*command, "--epochs", 120, "--learning-rate", 0.01, "--json").json["pairs"] == 2
    longer, endless = (Piece((Edge("rain " * count, "crops", 1),)) for count in (9, 2000))
    written = writer("taught")([DOWN, endless, longer, UP])
    assert (written[0], written[1], written[3]) == ("rain lowers crops", "", "rain raises crops")
    assert "not empty" in whystars(*command).err


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("input,output\na,b", "one named piece"),
        ("piece,sentence\nrain -> crops,Rain raises crops.", "Pair 1 has no piece"),
        (f"piece,sentence\n{linearise(UP)},a\n{linearise(UP)},", "Pair 2 has no sentence"),
        (f"piece,sentence\n{linearise(UP)},a\n{linearise(UP, tags=False)},b", "pair 2 has none"),
    ],
)
def test_bad_pairs_are_refused_before_a_model_is_loaded(whystars, rows, cause):
    Path("pairs.csv").write_text(rows)
    finished = whystars("teach", "pairs.csv", "--model", ".", "--output", "taught")
    assert finished.code == 2
    assert cause in finished.err
    assert not Path("taught").exists()


def test_an_encoder_is_refused_as_a_narrator(tmp_path):
    (tmp_path / "config.json").write_text('{"architectures": ["BertModel"]}')
    with pytest.raises(InputError, match="does not write text"):
        writer(str(tmp_path))
