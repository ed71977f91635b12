from types import SimpleNamespace

from causal_tasks.audit import variations
from causal_tasks.study import build_study


def test_an_audit_with_no_estimate_warns_and_quotes_no_reviewer(monkeypatch):
    refused = SimpleNamespace(reason="No overlap. These words give it away: halloran.")
    monkeypatch.setattr(variations, "refitted", lambda *_: refused)
    study = build_study({"name": "test", "aspects": "schools"})
    checks = variations.variation_checks(study, None, 0, study)
    assert [check.status for check in checks] == ["warn"] * 3
    assert "halloran" not in str(checks)
