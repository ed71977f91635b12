"""The version, and where `sql/`, `dags/` and `plugins/` are: in the wheel, or beside the package."""

from pathlib import Path

VERSION = "0.1.0"
PACKAGE = Path(__file__).parent


def folder(name: str) -> Path:
    packed = PACKAGE / "bundled" / name
    return packed if packed.is_dir() else PACKAGE.parent / name


def query(name: str) -> str:
    """The text of `sql/<name>.sql`. Values reach it as bound parameters, never by formatting."""
    return (folder("sql") / f"{name}.sql").read_text(encoding="utf-8")
