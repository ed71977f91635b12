"""A result that holds one telling word wherever a review's words can reach MLflow."""

from dataclasses import replace

from causal_tasks.results.analysis import Analysis
from causal_tasks.results.discovery import Narratives, Proposal, Story, Topics
from causal_tasks.results.effect import Effect
from causal_tasks.tracking import Candidate, DataSet, Decision, log_analysis

WORD = "zanzibar"
MODEL = "whystars_inn_review_service"


def digest_of(snapshot, reviews="a"):
    return f"{snapshot}{reviews * 58}"


def log(home, snapshot, key="key", word=WORD, reviews="a", discovered=True):
    """Logs it for the home in this folder, as the champion, and gives its run's id."""
    file = home / "studies" / "inn" / "report" / snapshot / "report.html"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(word)
    effects = [Effect("service", "ok", reason=f"It says {word}.", estimate=1.25)]
    analysis = Analysis("inn", snapshot, key, "1", "review", "words", "Why?", effects, {"total": 60}, {})
    if discovered:
        analysis = replace(
            analysis,
            topics=Topics([Proposal(word, "mention", [word], 0.1, 0.1)]),
            narratives=Narratives([Story(f"{word} lied", [word], "lie", [], False, 9, 1.0)]),
        )
    return log_analysis(
        replace(analysis, report=str(file)),
        {"report.html": file},
        home / "mlflow",
        data=DataSet(str(home / "studies" / "inn" / "snapshots" / snapshot), digest_of(snapshot, reviews)),
        model_of=lambda aspect: Candidate({"vocabulary": file}, file, 0.5),
        decide=lambda effect, champion: Decision(True, "Promoted."),
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(folder, text=WORD):
    return [path for path, content in contents(folder).items() if text.encode() in content]
