"""An S3 server on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

BUCKET = "whystars"
KEYS = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}
_START_SECONDS = 90


@contextmanager
def s3_server(folder: Path) -> Iterator[str]:
    """Yields the address of SeaweedFS if `weed` is on PATH, else of moto's server. It holds `BUCKET`."""
    ports = _free_ports(8)
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(ports[0])]
    if weed := shutil.which("weed"):
        names = [
            f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        command = [weed, "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=50"]
        command += [
            "-s3.port.iceberg=0",
            f"-s3.localSocket={folder}/s3",
            f"-filer.localSocket={folder}/filer",
        ]
        command += [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | KEYS, cwd=folder)
        try:
            yield _ready(f"http://127.0.0.1:{ports[0]}", server)
        finally:
            server.kill()
            server.wait()


def _ready(address: str, server: subprocess.Popen[bytes]) -> str:
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    keys = {name.lower(): value for name, value in KEYS.items()}
    config = Config(retries={"total_max_attempts": 1})
    client = boto3.client("s3", "us-east-1", endpoint_url=address, config=config, **keys)
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            if not client.list_buckets().get("Buckets"):
                client.create_bucket(Bucket=BUCKET)
            client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
            return address
        except (BotoCoreError, ClientError):
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]
