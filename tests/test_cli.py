import os
import subprocess
import sys
from pathlib import Path

import pytest

from causal_tasks import analyze
from causal_tasks.home.reports import published
from causal_tasks.stages.graph import STAGES
from causal_tasks.store import StoreUnavailable, open_store
from causal_tasks.study import load_pack, load_study

WORDS = ("--model", "words")
HEAVY = {"torch", "pandas", "numpy", "mlflow", "great_expectations", "duckdb"}


@pytest.fixture
def reviews(tmp_path, by_review):
    by_review.reviews[:1500].to_csv(tmp_path / "reviews.csv", index=False)
    return by_review.reviews[:1500]


def figures(effects):
    return {effect["aspect"]: (effect["estimate"], effect["std_error"]) for effect in effects}


def test_run_the_stage_commands_and_python_give_the_same_numbers(whystars, reviews):
    whole = whystars("run", "reviews.csv", *WORDS, "--json").json
    assert Path(whole["report"]).with_name("effects.csv").is_file()
    assert "'schools' pack" in " ".join(whole["notes"])
    assert [effect["status"] for effect in whole["effects"]] == ["ok"] * 5

    staged = {
        name: whystars(name, "reviews.csv", *WORDS, "--home", "staged", "--json").json
        for name, stage in STAGES.items()
        if stage.runs != "on request"
    }
    assert staged["ingest"]["read"] == staged["ingest"]["accepted"] == 1500
    assert figures(staged["report"]["effects"]) == figures(whole["effects"])
    assert "aspect: bullying" in whystars("estimate", "reviews.csv", *WORDS, "--aspect", "bullying").out
    assert figures(analyze(reviews, model="words").to_dict()["effects"]) == figures(whole["effects"])


def test_an_aspect_that_is_too_thin_does_not_stop_the_others(whystars, reviews):
    Path("aspects.yaml").write_text(
        "aspects:\n- {name: pests, contrast: mention, keywords: [cockroach]}\n"
        "- {name: bullying, contrast: mention, keywords: [bully]}"
    )
    first, second = whystars("run", "reviews.csv", *WORDS, "--aspects", "aspects.yaml", "--json").json[
        "effects"
    ]
    assert (first["aspect"], first["status"]) == ("bullying", "ok")
    assert (second["status"], second["estimate"]) == ("not_estimable", None)
    assert "only 0 reviews mention it" in second["reason"]


def test_bad_input_exits_2_with_the_cause_and_leaves_earlier_results(whystars, reviews):
    study = "sources: [{file: reviews.csv}]\nmodel: words\n"
    study += "aspects: [{name: b, contrast: mention, keywords: bully}]\n"
    Path("study.yaml").write_text(study)
    report = whystars("run", "study.yaml", "--json").json["report"]
    cases = [
        ("", study, "empty"),
        (reviews.drop(columns="rating").to_csv(index=False), study, "rating"),
        (reviews.assign(rating=5).to_csv(index=False), study, "rating"),
        (reviews.to_csv(index=False), study + "desing: entity", "Did you mean 'design'?"),
        (reviews.to_csv(index=False), study + "design: entities", "'review'"),
    ]
    for content, settings, cause in cases:
        Path("reviews.csv").write_text(content)
        Path("study.yaml").write_text(settings)
        failed = whystars("run", "study.yaml")
        assert (failed.code, failed.out) == (2, "")
        assert cause in failed.err.splitlines()[-1]
    Path("study.yaml").write_text(study)
    assert published(open_store(), load_study("study.yaml").name).report == report
    assert Path(report).is_file()


def test_a_model_that_cannot_be_downloaded_exits_2_with_the_remedy(tmp_path, reviews):
    offline = {**os.environ, "HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "causal_tasks", "run", "reviews.csv"]
    failed = subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True)
    assert failed.returncode == 2
    assert "--model words" in failed.stderr
    assert "Traceback" not in failed.stderr


def test_init_writes_a_study_that_loads_and_never_overwrites_one(whystars, reviews):
    assert whystars("init", "reviews.csv", "--json").json["pack"] == "schools"
    study = load_study("study.yaml")
    assert (study.columns.rating, study.aspects) == ("rating", load_pack("schools"))
    assert whystars("ingest", "study.yaml", "--json").json["accepted"] == 1500
    assert whystars("init", "reviews.csv").code == 2


def test_effect_prints_one_effect_with_its_segments(whystars, confounded):
    confounded(3000).assign(side=lambda frame: frame["entity"] % 2).to_csv("table.csv", index=False)
    command = [
        "effect",
        "table.csv",
        "--treatment",
        "t",
        "--outcome",
        "y",
        "--covariates",
        "x",
        "--segments",
        "side",
    ]
    effect = whystars(*command, "--json").json
    assert effect["ci_low"] < 0.5 < effect["ci_high"] < effect["naive"]
    assert [(part["column"], part["value"]) for part in effect["segments"]] == [("side", "0"), ("side", "1")]
    assert "side = 1" in whystars(*command).out


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "causal_tasks", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert not {*HEAVY, "pydantic"} & set(loaded)


def test_a_commands_help_lists_the_models(whystars, capsys):
    with pytest.raises(SystemExit):
        whystars("run", "--help")
    assert "frozen, finetuned, words" in " ".join(capsys.readouterr().out.split())


def test_every_command_refuses_a_bad_study_before_it_loads_a_heavy_library(tmp_path):
    studies = {
        "key.yaml": "sources: [{file: key.yaml}]\ndesing: entity",
        "syntax.yaml": "sources: [",
        "pack.yaml": "sources: [{file: pack.yaml}]\naspects: nothing",
        "source.yaml": "sources: [{file: absent.csv}]",
    }
    for name, content in studies.items():
        (tmp_path / name).write_text(content)
    commands = ("run", "discover", "snapshots", "compare", "prune", *STAGES)
    cases = [[command, study] for command in commands for study in (*studies, "absent.yaml", "absent.csv")]
    cases += [
        ["up", "key.yaml"],
        ["init", "absent.csv"],
        ["narrate", "absent.csv"],
        ["teach", "absent.csv", "--model", ".", "--output", "taught"],
        ["effect", "absent.csv", "--treatment", "t", "--outcome", "y"],
        ["demo", "--model", "nothing"],
    ]
    script = f"import sys, causal_tasks.cli as cli; print(*map(cli.main, {cases})); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    codes, loaded = map(str.split, done.stdout.splitlines())
    assert codes == ["2"] * len(cases)
    assert not HEAVY & set(loaded)


def test_a_store_that_is_down_asks_a_pod_to_try_again(whystars, monkeypatch):
    def down(home):
        raise StoreUnavailable("The store did not answer.")

    monkeypatch.setattr("causal_tasks.commands.arguments.open_store", down)
    assert whystars("order", "0" * 32).code == os.EX_TEMPFAIL
    assert whystars("demo").code == 2


def test_a_snapshot_outlives_its_source(whystars, reviews):
    whystars("ingest", "reviews.csv")
    Path("reviews.csv").unlink()
    assert whystars("split", "reviews.csv").code == 0
    assert "There is no file" in whystars("run", "reviews.csv").err


def test_a_study_ignores_letter_case_and_says_what_a_name_may_hold(whystars):
    Path("study.yaml").write_text("sources: [{file: reviews.csv}]\ndesign: Entity\nmodel: WORDS")
    assert (load_study("study.yaml").design, load_study("study.yaml").model) == ("entity", "words")
    Path("study.yaml").write_text("name: my bistros\nsources: [{file: reviews.csv}]")
    assert "use only A to Z" in whystars("run", "study.yaml").err


def test_files_with_names_in_other_scripts_are_different_studies():
    names = [load_study(name).name for name in ("отзывы.csv", "酒店.csv", "отзывы 2024.csv", "酒店 2024.csv")]
    assert len(set(names)) == 4
    assert load_study("my reviews.csv").name == "my-reviews"


@pytest.mark.parametrize("command", ["run", "init"])
def test_a_token_in_a_files_address_is_not_repeated(whystars, command):
    done = whystars(command, "https://example.com/s3cret/reviews.csv?token=s3cret")
    assert (done.code, "s3cret" in done.err, "Download it" in done.err) == (2, False, True)
