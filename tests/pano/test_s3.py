"""Files in S3, against a real SeaweedFS on loopback."""

import base64
import contextlib
import json
import os
import shutil
import socket
import subprocess

import boto3
import pytest

from support.pano import file
from support.processes import eventually

PORTS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


@pytest.fixture
def bucket(tmp_path, monkeypatch, pando_home):
    """A client of the server."""
    weed = os.environ.get("PANDO_TEST_WEED") or shutil.which("weed")
    if not weed:
        assert not os.environ.get("PANDO_TEST_EVERYTHING"), "SeaweedFS is not installed"
        pytest.skip("SeaweedFS is not installed")
    with contextlib.ExitStack() as held:
        ports = {flag: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for flag in PORTS}
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "not-the-one",
        "AWS_SECRET_ACCESS_KEY": "not-the-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    endpoint = f"http://127.0.0.1:{ports['-s3.port']}"
    (pando_home / "config.toml").write_text(
        f'[pano]\nstorage = "s3"\ns3_bucket = "board"\ns3_endpoint = "{endpoint}"\n'
        's3_access_key_id = "tester"\ns3_secret_access_key = "test-secret"\n'
    )
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    # `limited` may store the first file of doc 2, and so fails halfway through a save.
    rights = {"tester": ["Admin"], "limited": ["Read", "Write:board/pano/*/pano-2/3"]}
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": "test-secret"}], "actions": actions}
        for name, actions in rights.items()
    ]
    (tmp_path / "s3.json").write_text(json.dumps({"identities": identities}))
    command = [
        *(weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."),
        *("-s3.config=s3.json", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=8", "-volume.minFreeSpace=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-master.raftHashicorp"),
        *(f"{flag}={port}" for flag, port in ports.items()),
    ]
    with (
        (tmp_path / "weed.log").open("w") as log,
        subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log) as server,
    ):
        try:
            yield connected(endpoint, ports["-s3.port"], server)
        finally:
            server.kill()


def connected(endpoint, port, server):
    def is_up():
        assert server.poll() is None, "SeaweedFS ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(is_up, 120)
    client = boto3.Session("tester", "test-secret").client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket="board")
    return client


def test_files_live_in_the_bucket_and_a_failed_upload_saves_nothing(bucket, web, seated, pando_home):
    def keys():
        listed = bucket.list_objects_v2(Bucket="board").get("Contents", ())
        return sorted(each["Key"].split("/", 2)[2] for each in listed if each["Size"])

    doc = web.save("[a](a.bin)", files=[file("a.bin", bytes(range(256)))])
    web.pano("attach", id=doc["id"], files=[file("b.txt")])
    assert keys() == ["pano-1/1", "pano-1/2"] and not list(pando_home.glob("pano/u-*"))
    assert base64.b64decode(web.pano("read", id=doc["id"], fileId="1")["file"]["data"]) == bytes(range(256))

    account = bucket.list_objects_v2(Bucket="board")["Contents"][0]["Key"].split("/")[1]
    first_of_two = {"Bucket": "board", "Key": f"pano/{account}/pano-2/3"}
    limited = boto3.Session("limited", "test-secret").client("s3", endpoint_url=bucket.meta.endpoint_url)
    limited.put_object(**first_of_two, Body=b"it may")
    limited.delete_object(**first_of_two)

    settings = pando_home / "config.toml"
    settings.write_text(settings.read_text().replace("tester", "limited"))
    api, two = seated("api"), {"title": "Half", "markdown": "[c](c) [d](d)", "files": [file("c"), file("d")]}
    assert api.refusal("save", **two)["code"] == "storage-unavailable"
    assert api.refusal("save", id=doc["id"], version=1, **two)["code"] == "storage-unavailable"
    assert api.refusal("attach", id=doc["id"], files=[file("e")])["code"] == "storage-unavailable"
    cards = web.ok("pano-cards", by=None)["cards"]
    assert [(card["title"], card["version"], card["fileCount"]) for card in cards] == [("Plan", 1, 2)]

    settings.write_text(settings.read_text().replace("limited", "tester"))
    web.workspace.clock.advance(hours=2)
    assert web.markdown(doc) == "[a](a.bin)" and keys() == ["pano-1/1", "pano-1/2"]
    web.pano("delete", id=doc["id"])
    assert keys() == []
