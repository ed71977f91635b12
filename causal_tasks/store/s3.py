"""A home on S3, and source files there. boto3 finds the credentials and the endpoint, as for any program."""

import hashlib
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from platformdirs import user_state_path

from causal_tasks.errors import InputError
from causal_tasks.store.base import Entry, Store, StoreUnavailable
from causal_tasks.store.damage import file_checksum
from causal_tasks.store.folder import FolderStore

CONNECT_SECONDS, READ_SECONDS, ATTEMPTS = 3, 15, 3
# A superseded copy stays this long, since another run may still be reading it.
COPY_SECONDS = 24 * 3600
_DELETE_BATCH = 1000
_CHUNK_BYTES = 1 << 20
# Beside each copy, the checksum that it had when it was downloaded.
_CHECKSUM = ".xxh3"


class _Changed(Exception):
    """The condition of a request did not hold."""


@dataclass(frozen=True)
class S3Store(Store):
    """`prefix` is empty or ends in a slash. Local copies are named by ETag and verified, so none misleads."""

    bucket: str
    prefix: str
    client: Any = field(repr=False, compare=False)

    def url(self, key: str = "") -> str:
        return f"s3://{self.bucket}/{self.prefix}{key}"

    def path(self, key: str, version: str | None = None) -> Path:
        copies = self._copies()
        name = _copy_name(key, version or self._call("head_object", key)["ETag"])
        if not _intact(copies, name):
            found = self._call("get_object", key)
            name = _copy_name(key, found["ETag"])
            copies.write_chunks(name, self._chunks(key, found["Body"]))
            copies.write(name + _CHECKSUM, file_checksum(copies.path(name)).encode())
            for old in copies.entries(_digest(key)):
                if not old.key.startswith(name) and old.modified < time.time() - COPY_SECONDS:
                    shutil.rmtree(copies.path(old.key).parent, ignore_errors=True)
        return copies.path(name)

    def local(self, name: str = "") -> Path:
        home = _digest(f"{self.client.meta.endpoint_url} {self.url()}")[:12]
        folder = user_state_path("whystars") / f"{self.bucket}-{home}"
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make {folder}: {error.strerror}. Set XDG_STATE_HOME to a folder you can write to."
            ) from None
        return folder / name

    def exists(self, key: str) -> bool:
        return self._head(key) is not None

    def read(self, key: str) -> bytes:
        return b"".join(self._chunks(key, self._call("get_object", key)["Body"]))

    def entries(self, prefix: str) -> list[Entry]:
        return self.starting_with(prefix and f"{prefix.rstrip('/')}/")

    def starting_with(self, start: str) -> list[Entry]:
        with self._explained(start):
            pages = self.client.get_paginator("list_objects_v2").paginate(
                Bucket=self.bucket, Prefix=self.prefix + start
            )
            found = [
                Entry(
                    each["Key"][len(self.prefix) :],
                    each["Size"],
                    each["LastModified"].timestamp(),
                    each["ETag"],
                )
                for page in pages
                for each in page.get("Contents", [])
                if not each["Key"].endswith("/")
            ]
        return sorted(found, key=lambda entry: entry.key)

    def write(self, key: str, content: bytes) -> None:
        self._call("put_object", key, Body=content)

    def create(self, key: str, content: bytes) -> bool:
        # When a response is lost, boto3's retry is refused because of our own first try. The mark tells.
        mark = secrets.token_hex(16)
        for _ in range(ATTEMPTS):
            if self._put(key, content, IfNoneMatch="*", Metadata={"writer": mark}):
                return True
            if found := self._head(key):
                return mark in found["Metadata"].values()
        raise self._contended(key)

    def write_if(self, key: str, content: bytes, may_replace: Callable[[], bool]) -> None:
        # Each refusal means that another writer succeeded, so this many suffice for as many writers.
        for _ in range(100):
            if (found := self._head(key)) and not may_replace():
                return
            if self._put(key, content, **({"IfMatch": found["ETag"]} if found else {"IfNoneMatch": "*"})):
                return
        raise self._contended(key)

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            shutil.rmtree(self._copies().path(_digest(key)), ignore_errors=True)
        for start in range(0, len(keys), _DELETE_BATCH):
            batch = [{"Key": self.prefix + key} for key in keys[start : start + _DELETE_BATCH]]
            with self._explained():
                done = self.client.delete_objects(
                    Bucket=self.bucket, Delete={"Objects": batch, "Quiet": True}
                )
            if errors := done.get("Errors"):
                raise InputError(
                    f"S3 would not delete from {self.url()} ({errors[0]['Code']}). "
                    "Allow s3:DeleteObject there."
                )

    def sweep(self, before: float, folders: Sequence[str], made: str) -> None:
        copies, current = self._copies(), {_copy_name(each.key, each.version) for each in self.entries("")}
        current |= {name + _CHECKSUM for name in current}
        copies.delete(
            [old.key for old in copies.entries("") if old.key not in current and old.modified < before]
        )
        copies.sweep(before, [""], ".+")

    def check(self) -> None:
        """Fail now if the bucket is missing: the answer to a HEAD would look like a missing key."""
        with self._explained():
            self.client.list_objects_v2(Bucket=self.bucket, Prefix=self.prefix, MaxKeys=1)

    def _copies(self) -> FolderStore:
        return FolderStore(self.local("copies"))

    def _head(self, key: str) -> dict[str, Any] | None:
        try:
            return self._call("head_object", key)
        except FileNotFoundError:
            return None

    def _put(self, key: str, content: bytes, **condition: Any) -> bool:
        try:
            self._call("put_object", key, Body=content, **condition)
        except (_Changed, FileNotFoundError):
            return False
        return True

    def _call(self, operation: str, key: str, **arguments: Any) -> dict[str, Any]:
        with self._explained(key):
            return dict(
                getattr(self.client, operation)(Bucket=self.bucket, Key=self.prefix + key, **arguments)
            )

    def _chunks(self, key: str, body: Any) -> Iterator[bytes]:
        with self._explained(key), closing(body):
            yield from body.iter_chunks(_CHUNK_BYTES)

    def _contended(self, key: str) -> StoreUnavailable:
        return StoreUnavailable(f"Other runs keep changing {self.url(key)}. Run this again.")

    def _explained(self, key: str = "") -> Any:
        return _explained(self.url(key), self.bucket)


@contextmanager
def _explained(url: str, bucket: str) -> Iterator[None]:
    """Only a failure's code is quoted, since the library's own message can hold a key or an address."""
    from botocore import exceptions as failures

    def unavailable(cause: str) -> StoreUnavailable:
        return StoreUnavailable(
            f"Cannot reach {url} ({cause}). Check the network, and AWS_ENDPOINT_URL if it is set. "
            "Finished work is kept, so run this again."
        )

    try:
        yield
    except failures.ClientError as error:
        code, status = (
            error.response["Error"].get("Code"),
            error.response["ResponseMetadata"]["HTTPStatusCode"],
        )
        if code == "NoSuchBucket":
            raise InputError(
                f"The bucket '{bucket}' does not exist. Create it, or correct its name."
            ) from None
        if status == 404:
            raise FileNotFoundError(2, "No such key", url) from None
        if status == 412 or code == "ConditionalRequestConflict":
            raise _Changed from None
        if status in (408, 429, 500, 502, 503, 504) or code == "RequestTimeout":
            raise unavailable(f"HTTP {status}") from None
        raise InputError(
            f"S3 refused a request for {url} ({code}). Check the AWS credentials and region, and that they "
            "may list, read and write there."
        ) from None
    except (failures.NoCredentialsError, failures.PartialCredentialsError):
        raise InputError(
            f"There are no AWS credentials for {url}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
            "or AWS_PROFILE."
        ) from None
    except (
        failures.ConnectionError,
        failures.HTTPClientError,
        failures.IncompleteReadError,
        failures.FlexibleChecksumError,
    ) as error:
        raise unavailable(type(error).__name__) from None
    except (failures.BotoCoreError, ValueError) as error:
        raise InputError(
            f"The AWS settings do not work for {url} ({type(error).__name__}). Check AWS_PROFILE, the "
            "credentials, the region, and that AWS_ENDPOINT_URL starts with http:// or https://."
        ) from None


def open_bucket(url: str) -> S3Store:
    bucket, prefix = _parts(url)
    store = _connect(bucket, "".join(f"{part}/" for part in prefix.split("/") if part))
    store.check()
    return store


def matching(url_or_glob: str) -> list[str]:
    """The URLs of the objects that match, sorted. `*` stays within a folder and `**` does not, as on disk."""
    bucket, pattern = _parts(url_or_glob)
    store = _connect(bucket)
    keys = [entry.key for entry in store.starting_with(re.split(r"[*?\[]", pattern)[0])]
    if pattern in keys:
        return [store.url(pattern)]
    wanted = pattern.split("/")
    return [store.url(key) for key in keys if _matches(key.split("/"), wanted)]


def fetch(url: str) -> Path:
    """A local copy with the object's file name, downloaded only if it has changed."""
    bucket, key = _parts(url)
    try:
        return _connect(bucket).path(key)
    except FileNotFoundError:
        raise InputError(f"There is no file {url}. Check the bucket and the name.") from None


def drop_fetched(url: str) -> None:
    """Delete the copies that `fetch` has made of any file in this URL's bucket."""
    shutil.rmtree(_connect(_parts(url)[0]).local("copies"), ignore_errors=True)


def _intact(copies: FolderStore, name: str) -> bool:
    with suppress(FileNotFoundError):
        return copies.read(name + _CHECKSUM) == file_checksum(copies.path(name)).encode()
    return False


def _matches(names: list[str], pattern: list[str]) -> bool:
    if not names or not pattern:
        return not names and not pattern
    if pattern[0] == "**":
        return _matches(names, pattern[1:] or ["*"]) or _matches(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _matches(names[1:], pattern[1:])


def _parts(url: str) -> tuple[str, str]:
    bucket, _, key = url.strip().partition("://")[2].partition("/")
    if not re.fullmatch(r"[\w.-]{3,255}", bucket, re.ASCII):
        raise InputError(
            "An S3 address is s3://BUCKET/PATH. Credentials go in AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, and a server's address in AWS_ENDPOINT_URL."
        )
    return bucket, key


def _connect(bucket: str, prefix: str = "") -> S3Store:
    import boto3
    from botocore.config import Config

    retries = {"mode": "standard", "total_max_attempts": ATTEMPTS}
    config = Config(connect_timeout=CONNECT_SECONDS, read_timeout=READ_SECONDS, retries=retries)
    with _explained(f"s3://{bucket}/{prefix}", bucket):
        return S3Store(bucket, prefix, boto3.Session().client("s3", config=config))


def _copy_name(key: str, version: str) -> str:
    """An object's key can be any text, so only its last part reaches the disk."""
    return f"{_digest(key)}/{_digest(version)}/{PurePosixPath(key).name.lstrip('.') or 'file'}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
