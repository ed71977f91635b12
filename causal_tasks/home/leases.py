"""How running jobs and `whystars prune` keep out of each other's way, across machines.

A lease is an empty file, and lasts from when it was last written, so a killed process holds nothing for long.
A job writes its claim and then looks for a prune; a prune writes its lease and then looks for claims.
At least one of them sees the other.
"""

import logging
import random
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from causal_tasks.errors import InputError
from causal_tasks.home.paths import PRUNES
from causal_tasks.store import DiskFull, Store

# Long enough to span the gaps between a job's tasks, when no process of it is alive.
JOB_SECONDS = 24 * 3600
PRUNE_SECONDS = 120
_RENEWALS = 6

_needs: ContextVar[set[str] | None] = ContextVar("needs", default=None)

log = logging.getLogger(__name__)


class Busy(InputError):
    """Another prune holds the home."""


def claim(store: Store, key: str, content: bytes = b"") -> None:
    """Write a claim that every later prune will see, and return once no earlier one is still deleting."""
    while True:
        store.write(key, content)
        if _prunes(store):
            log.info("Waiting for `whystars prune` to finish")
            while _prunes(store):
                time.sleep(0.5)
        elif store.exists(key):
            return


@contextmanager
def renewing(store: Store, key: str, seconds: float = JOB_SECONDS) -> Iterator[None]:
    """Write the lease again at intervals, so that it does not expire. It lasts `seconds` each time."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(seconds / _RENEWALS):
            with suppress(InputError):  # The work itself will meet and report a store that stays down.
                store.write(key, b"")

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def pruning(store: Store, wait: bool = False) -> Iterator[None]:
    """While this is held, jobs carry on with what they have claimed, and wait to claim more.

    If another holds it, this raises Busy, unless told to `wait`.
    """
    own = f"{PRUNES}/{secrets.token_hex(8)}.json"
    try:
        while not _taken(store, own):
            store.delete([own])
            if not wait:
                raise Busy(
                    f"Another prune is at work in {store.url()}. Try again when it ends, or {PRUNE_SECONDS} "
                    "seconds after it was killed."
                )
            time.sleep(random.uniform(0.2, 1))
        with renewing(store, own, PRUNE_SECONDS):
            yield
    finally:
        store.delete([own])


def _taken(store: Store, own: str) -> bool:
    # On a full disk the prune goes on without a lease. That is safe, since no job can write a claim either.
    with suppress(DiskFull):
        store.write(own, b"")
    held = store.keys(PRUNES)
    if set(_prunes(store)) - {own}:
        return False
    store.delete([key for key in held if key != own])
    return True


@contextmanager
def gathering_needs() -> Iterator[set[str]]:
    """Collect the artifacts and cached values that the work inside draws on."""
    needs: set[str] = set()
    outer = _needs.set(needs)
    try:
        yield needs
    finally:
        _needs.reset(outer)


def need(key: str) -> None:
    if (needs := _needs.get()) is not None:
        needs.add(key)


def _prunes(store: Store) -> list[str]:
    return [lease.key for lease in store.entries(PRUNES) if lease.modified > time.time() - PRUNE_SECONDS]
