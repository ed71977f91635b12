"""Child processes that log to files, and that end with their parent along with all that they started."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import psutil

from causal_tasks.errors import InputError


@dataclass
class Children:
    """Each child writes `<name>.log` in `folder`."""

    folder: Path
    environment: Mapping[str, str]
    grace_seconds: float = 10
    _running: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)
    _family: set[psutil.Process] = field(default_factory=set)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Ask the children to stop, then whatever they left behind, and kill what remains."""
        self._note_family()
        for child in self._running.values():
            child.terminate()
        self._wait(lambda: all(child.poll() is not None for child in self._running.values()))
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in self._family:
                with suppress(psutil.NoSuchProcess):
                    end(process)
            self._wait(lambda: not self._family)

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def start(self, name: str, module: Sequence[str], **environment: str) -> None:
        """Run `python -m` with these arguments, in a session of its own so that Ctrl-C reaches only us."""
        with self.log(name).open("wb") as log:
            self._running[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", *module],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**self.environment, **environment},
                start_new_session=True,
            )
        self._note_family()

    def finished(self, name: str, remedy: str) -> bool:
        """Whether a child that is meant to end has done so. Raises InputError if it failed."""
        if (status := self._running[name].poll()) is None:
            return False
        del self._running[name]
        if status:
            raise InputError(f"The step {name} failed, and {self.log(name)} says why. {remedy}")
        return True

    def check(self) -> None:
        """Raises InputError if a child has ended."""
        self._note_family()
        for name, child in self._running.items():
            if (status := child.poll()) is not None:
                raise InputError(
                    f"The {name} stopped with status {status}, so the other servers were stopped too. "
                    f"Read {self.log(name)}, then run `whystars up` again."
                )

    def _wait(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self.grace_seconds
        while not done() and time.monotonic() < deadline:
            time.sleep(0.1)
            self._note_family()

    def _note_family(self) -> None:
        """Remember descendants now: once their parent has died, nothing links them to us."""
        children = {child.pid for child in self._running.values() if child.poll() is None}
        family = set(filter(_alive, self._family))
        for pid in children:
            with suppress(psutil.NoSuchProcess):
                child = psutil.Process(pid)
                family.update([child, *child.children(recursive=True)])
        self._family = set(filter(_alive, family))


def _alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
