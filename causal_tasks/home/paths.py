"""The key of every file in a home. docs/architecture.md says what each holds."""

MANIFEST = "manifest.json"
STUDIES, CACHE, ORDERS, PRUNES = "studies", "cache/v1", "orders", "leases/prune"
# The folder on this machine, as `Store.local` takes it, that has MLflow's own store.
MLFLOW = "mlflow"
ARTIFACT = rf"{STUDIES}/[^/]+/\w+/[0-9a-f]{{20}}"
# The folders that come and go with nights. The home may be a user's folder, so no other is ever removed.
PASSING = rf"{ARTIFACT}(/[0-9a-f]{{8}})?|{STUDIES}/[^/]+/uses/\d{{6}}(/\w+)?|announced/[^/]+/\d{{6}}"


class Paths:
    """One study's. An attribute is a file or a folder, and a method names a file in one."""

    def __init__(self, study: str) -> None:
        self.root = root = f"{STUDIES}/{study}/"
        self.snapshots, self.reads, self.gates = f"{root}snapshots", f"{root}reads", f"{root}gates"
        self.author_key, self.erased = f"{root}author-key.json", f"{root}erased"
        self.published, self.unlogged = f"{root}published.json", f"{root}unlogged"
        self.history, self.alerts, self.uses = f"{root}history", f"{root}alerts", f"{root}uses"
        self.announced = f"announced/{study}"

    def manifest(self, snapshot: str) -> str:
        return f"{self.snapshots}/{snapshot}.json"

    def last_read(self, snapshot: str) -> str:
        """It is written after its snapshot, so that a crawl's state is never ahead of the reviews."""
        return f"{self.reads}/{snapshot}.json"

    def part(self, name: str) -> str:
        """`name` is as a snapshot's manifest has it, or is a folder of such files."""
        return self.root + name

    def pin(self, name: str) -> str:
        return f"{self.root}pins/{name}.json"

    def version(self, library: str) -> str:
        """The pin that has the version with which pods last ran."""
        return self.pin(f"version-{library}")

    def audit(self, line: str) -> str:
        return f"{self.root}audits/{line}.json"

    def artifact(self, stage: str, key: str = "") -> str:
        return f"{self.root}{stage}/{key}".rstrip("/")

    def use(self, snapshot: str, artifact: str) -> str:
        """A snapshot's claim on the artifact in that folder."""
        return f"{self.uses}/{snapshot}/{artifact.removeprefix(self.root)}"

    def claimed(self, use: str) -> tuple[str, str]:
        """The snapshot and the artifact's folder that `use` was given."""
        snapshot, _, artifact = use.removeprefix(f"{self.uses}/").partition("/")
        return snapshot, self.root + artifact


def order_key(id: str, name: str) -> str:
    return f"{ORDERS}/{id}.{name}.json"
