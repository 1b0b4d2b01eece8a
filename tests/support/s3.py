"""A real S3 server on loopback: SeaweedFS, found on PATH or installed once from conda-forge."""

import contextlib
import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

from tests.support.cluster import CACHE, free_port, wait_until
from tests.support.requirements import unavailable

SERVICES = ("master", "volume", "filer", "s3")
RIGHTS = {"writer": ["Admin", "Read", "List", "Write"], "reader": ["Read", "List"]}


def seaweedfs():
    prefix = CACHE / "seaweedfs"
    installed = prefix / "bin" / "weed"
    if found := shutil.which("weed") or shutil.which(installed):
        return found
    if not shutil.which("micromamba"):
        unavailable("a real S3 server needs SeaweedFS (`weed`) on PATH, or micromamba to get it")
    install = ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge"]
    done = subprocess.run(["micromamba", *install, "seaweedfs"], capture_output=True)
    if done.returncode:
        unavailable(f"micromamba could not install SeaweedFS: {done.stderr[-300:]!r}")
    return installed


class S3:
    """Has one bucket, and the users `writer` and `reader`. Writes wait out a 15 s warm-up."""

    def __init__(self, folder):
        self._folder = folder
        self._ports = {name: free_port() for name in SERVICES}
        self._grpc_ports = {name: free_port() for name in SERVICES}
        self.endpoint = f"http://127.0.0.1:{self._ports['s3']}"

    def __enter__(self):
        users = [
            {"name": user, "actions": rights, "credentials": [self._keys(user)]}
            for user, rights in RIGHTS.items()
        ]
        (self._folder / "users.json").write_text(json.dumps({"identities": users}))
        flags = {
            **{f"{name}.port": port for name, port in self._ports.items()},
            **{f"{name}.port.grpc": port for name, port in self._grpc_ports.items()},
            "s3.port.iceberg": 0,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",  # A lone master need not wait to be elected.
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.minFreeSpace": 0,
            "dir": ".",
            "filer.localSocket": "filer.sock",
            "s3.localSocket": "s3.sock",
            "s3.config": "users.json",
        }
        command = [seaweedfs(), "server", "-s3", *(f"-{k}={v}" for k, v in flags.items())]
        with (self._folder / "log").open("wb") as log:
            self.process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            wait_until(self._takes_writes, 120, f"SeaweedFS, see {self._folder / 'log'}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        for name, port in self._grpc_ports.items():  # No flag moves these.
            Path(f"/tmp/seaweedfs-{name}-grpc-{port}.sock").unlink(missing_ok=True)

    def new_store(self):
        return f"s3://models/{uuid.uuid4().hex[:8]}"

    def env(self, user):
        """The variables that point a client here as `user`, and at nothing else."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": self._keys(user)["accessKey"],
            "AWS_SECRET_ACCESS_KEY": self._keys(user)["secretKey"],
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }

    def _keys(self, user):
        return {"accessKey": user, "secretKey": f"dummy-secret-of-{user}"}

    def _takes_writes(self):
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session

        assert self.process.poll() is None, (self._folder / "log").read_text()[-3000:]
        with pytest.MonkeyPatch.context() as patch:
            self.act_as("writer", patch)
            once = Config(retries={"total_max_attempts": 1})
            client = Session().create_client("s3", endpoint_url=self.endpoint, config=once)
        with contextlib.suppress(BotoCoreError, ClientError), contextlib.closing(client):
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="models")
            return client.put_object(Bucket="models", Key="ready", Body=bytes(4096))
        return False

    def act_as(self, user, monkeypatch):
        """Make the clients that this process opens from now on connect as `user`."""
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in self.env(user).items():
            monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The server, with this process and its children set up to write to it."""
    s3_server.act_as("writer", monkeypatch)
    return s3_server


@pytest.fixture(params=["folder", "s3"])
def location(request, tmp_path):
    """Where a store that does not exist yet can go: each kind of place in turn."""
    if request.param == "folder":
        return str(tmp_path / "models")
    return request.getfixturevalue("s3").new_store()
