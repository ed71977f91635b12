"""What discards a stage's work, and what must not."""

import os
import shutil
from dataclasses import replace

import pytest

from causal_tasks import bundle
from causal_tasks.home.cache import model_stamp
from causal_tasks.runners import orders
from causal_tasks.stages import code
from causal_tasks.stages import job as jobs
from causal_tasks.stages.graph import STAGES
from causal_tasks.study import Study, load_pack

STORED = [name for name, stage in STAGES.items() if stage.stored]


@pytest.fixture
def job(job_of, by_review):
    return job_of(by_review.reviews[:200], aspects="schools")


@pytest.fixture
def changed_by(job, source, monkeypatch):
    """The stages whose own code is another after an edit to the source."""

    def digests():
        for cached in (code._module, code._definition, code.code_of):
            cached.cache_clear()
        return {name: job.code(name).digest for name in STORED}

    def edit(pattern, old, new):
        before, path = digests(), next(source.glob(pattern))
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        return {name for name, digest in digests().items() if digest != before[name]}

    with monkeypatch.context() as patch:
        for module in (code, bundle):
            patch.setattr(module, "PACKAGE", source / "causal_tasks")
        yield edit
    digests()


def test_an_edit_discards_only_the_stages_that_can_reach_it(changed_by):
    train = "causal_tasks/stages/train.py"
    assert changed_by(train, "    cohort = ", "    # A comment.\n    cohort = ") == set()
    assert changed_by(train, "Each unit's error", "A unit's error") == set()
    assert changed_by("causal_tasks/report/templates/*.css", "{", "{ color: red;") == {"report"}
    assert (
        changed_by("causal_tasks/models/finetuned/tune.py", "    return ", "    pass\n    return ") == set()
    )
    assert changed_by(train, "error**2", "abs(error)") == {"train"}
    assert changed_by("causal_tasks/checks/verdict.py", "Take this", "Read this") == {"report"}
    assert changed_by("sql/effect_history.sql", "SELECT", "SELECT ALL") == {"report"}
    assert {"train", "refit"} <= changed_by("causal_tasks/models/data.py", "FOLDS = 5", "FOLDS = 4")


def test_a_new_library_discards_the_stages_that_compute_with_it(job, monkeypatch):
    before = {name: job.versions(job.code(name)) for name in ("split", "train")}
    monkeypatch.setattr(
        jobs,
        "installed_version",
        lambda name: "99" if name == "scikit-learn" else code.installed_version(name),
    )
    later = replace(job, _made={})
    assert [name for name in before if later.versions(later.code(name)) != before[name]] == ["train"]


def test_a_stage_sees_only_the_settings_and_stages_that_it_declares(job):
    assert job.within("train").study.alpha == job.study.alpha
    with pytest.raises(AttributeError, match="does not declare the setting 'alpha'"):
        _ = job.within("cohort").study.alpha
    with pytest.raises(LookupError, match="does not declare that it needs train"):
        job.within("cohort").artifact("train", "bullying")


def test_a_copy_of_a_local_model_has_its_stamp_until_its_content_changes(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "model")
    stamp = model_stamp(str(folder))
    os.utime(folder / "config.json", (0, 0))
    assert model_stamp(str(folder)) == stamp
    (folder / "config.json").write_text("{}")
    assert model_stamp(str(folder)) != stamp


def test_a_line_outlives_an_edit_to_its_pack_and_a_new_setting_but_not_a_choice(job):
    class Later(Study):
        new_setting: int = 3

    def line(study):
        return jobs.Job(study, job.store, job.snapshot).line

    assert line(job.study.model_copy(update={"aspects": load_pack("schools")[1:]})) == job.line
    assert line(Later.model_construct(**dict(job.study))) == job.line
    assert line(job.study.model_copy(update={"seed": 7})) != job.line


def test_airflow_takes_the_torch_version_that_its_pods_pinned_and_a_laptop_leaves_it(job, monkeypatch):
    def version():
        return replace(job, _made={}).versions(code.Code("", ("torch",)))[1]

    with monkeypatch.context() as pod:
        pod.setattr(orders, "installed_version", lambda name: "99")
        orders.Order(stage="encode", study=job.study, snapshot=job.snapshot.id).run(job.store)
    assert version() == code.installed_version("torch")
    monkeypatch.setenv("WHYSTARS_PODS", "pods.yaml")
    assert version() == "99"
