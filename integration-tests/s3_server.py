"""A real S3 server, SeaweedFS, that listens on loopback only."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs

LOOPBACK = "127.0.0.1"
STARTUP_SECONDS = 120


@dataclass(frozen=True)
class S3Server:
    endpoint: str
    bucket: str = "gyre"
    region: str = "us-east-1"
    access_key: str = "test-access"
    secret_key: str = "test-secret"

    def filesystem(self) -> fs.S3FileSystem:
        """A client that does not go through Spark. Its paths start with the bucket's name."""
        return fs.S3FileSystem(
            endpoint_override=self.endpoint,
            region=self.region,
            access_key=self.access_key,
            secret_key=self.secret_key,
            allow_bucket_creation=True,
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),
        )


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def find_weed(tools: Path) -> str:
    """The SeaweedFS program: from the PATH, else installed under `tools` from conda-forge."""
    prefix = tools / "seaweedfs"
    installed = prefix / "bin" / "weed"
    if on_path := shutil.which("weed"):
        return on_path
    if not installed.exists():
        if not shutil.which("micromamba"):
            raise RuntimeError("The S3 tests need SeaweedFS's `weed` or micromamba on the PATH")
        create = ["micromamba", "create", "-q", "-y", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, "seaweedfs"], check=True)
    return str(installed)


@contextmanager
def running(weed: str, directory: Path) -> Iterator[S3Server]:
    services = ("master", "volume", "filer", "s3")
    flags = [f"{service}.port{suffix}" for service in services for suffix in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    server = S3Server(endpoint=f"http://{LOOPBACK}:{ports['s3.port']}")
    identity = {
        "name": "test",
        "credentials": [{"accessKey": server.access_key, "secretKey": server.secret_key}],
        "actions": ["Admin", "Read", "Write", "List", "Tagging"],
    }
    (directory / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        weed,
        "server",
        f"-dir={directory}",
        f"-ip={LOOPBACK}",
        f"-ip.bind={LOOPBACK}",
        "-master.peers=none",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=64",
        "-volume.minFreeSpace=0",
        "-filer.localSocket=filer.sock",
        "-s3",
        "-s3.config=s3.json",
        "-s3.localSocket=s3.sock",
        "-s3.port.iceberg=0",
        *(f"-{flag}={port}" for flag, port in ports.items()),
    ]
    log = directory / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=directory, stdout=output, stderr=output) as process,
    ):
        try:
            _create_bucket(server, process, log)
            yield server
        finally:
            process.kill()


def _create_bucket(server: S3Server, process: subprocess.Popen[bytes], log: Path) -> None:
    """Retries until the server is up and has a volume that takes writes."""
    client = server.filesystem()
    deadline = time.monotonic() + STARTUP_SECONDS
    while True:
        try:
            client.create_dir(server.bucket)
            with client.open_output_stream(f"{server.bucket}/ready") as probe:
                probe.write(b"ready")
            return
        except OSError as error:
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()}") from error
            time.sleep(0.3)
