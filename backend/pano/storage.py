"""Where the bytes of files are kept: in the data folder, or in an S3 bucket."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip

_LOCAL = "local"


class Storage(Protocol):
    def put(self, key: str, content: bytes) -> None: ...
    def get(self, key: str) -> bytes: ...
    def delete(self, key: str) -> None: ...


def chosen_storage() -> str:
    """The name of the storage for new files. Each file records its own, so changing the setting loses none."""
    kind = os.environ.get("PANDO_PANO_STORAGE") or _LOCAL
    if kind not in (_LOCAL, "s3"):
        raise Refusal("invalid-settings", f"PANDO_PANO_STORAGE is {clip(kind, 40)!r}.", "Set it to local or s3.")
    if kind == "s3" and not os.environ.get("PANDO_PANO_S3_BUCKET"):
        raise Refusal("invalid-settings", "S3 storage has no bucket.", "Set PANDO_PANO_S3_BUCKET.")
    return kind if kind == _LOCAL else f"s3:{os.environ['PANDO_PANO_S3_BUCKET']}"


def open_storage(name: str, home: Path) -> Storage:
    if name == _LOCAL:
        return _Folder(home)
    if os.environ.get("PANDO_PANO_STORAGE") != "s3":
        # Without the settings, the request would go to whichever endpoint boto3 takes by default.
        hint = "Set PANDO_PANO_STORAGE=s3 and its settings for this workspace too, then run `pando stop`."
        raise Refusal("storage-unavailable", "The file is kept in S3, which is not set up here.", hint)
    return _Bucket(name.removeprefix("s3:"))


@contextlib.contextmanager
def _refusing(errors: tuple[type[Exception], ...], place: object, hint: str) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise Refusal("storage-unavailable", f"The storage {place} failed: {clip(str(error), 300)}", hint) from error


class _Folder:
    def __init__(self, home: Path) -> None:
        self._home = home

    def _guarded(self) -> contextlib.AbstractContextManager[None]:
        return _refusing((OSError,), self._home, "Check that its disk has room and that it is writable.")

    def put(self, key: str, content: bytes) -> None:
        path = self._home / key
        with self._guarded():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())

    def get(self, key: str) -> bytes:
        with self._guarded():
            return (self._home / key).read_bytes()

    def delete(self, key: str) -> None:
        with self._guarded():
            (self._home / key).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (self._home / key).parent.rmdir()


class _Bucket:
    def __init__(self, bucket: str) -> None:
        try:
            import boto3
            from botocore.config import Config
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError as error:
            hint = "Install Pando with its `s3` extra."
            raise Refusal("storage-unavailable", "S3 storage needs boto3.", hint) from error
        self._bucket, self._errors = bucket, (BotoCoreError, ClientError, ValueError)
        settings = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 2},
            # Many compatible servers know none of the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._guarded():
            endpoint = os.environ.get("PANDO_PANO_S3_ENDPOINT") or None
            self._client = boto3.Session().client("s3", endpoint_url=endpoint, config=settings)

    def _guarded(self) -> contextlib.AbstractContextManager[None]:
        return _refusing(self._errors, f"s3://{self._bucket}", "Check the bucket, the endpoint and the credentials.")

    def put(self, key: str, content: bytes) -> None:
        # Whatever the file claims to be, the bucket must not serve it as a page.
        headers = {"ContentType": "application/octet-stream", "ContentDisposition": "attachment"}
        with self._guarded():
            self._client.put_object(Bucket=self._bucket, Key=key, Body=content, **headers)

    def get(self, key: str) -> bytes:
        with self._guarded():
            return bytes(self._client.get_object(Bucket=self._bucket, Key=key)["Body"].read())

    def delete(self, key: str) -> None:
        with self._guarded():
            self._client.delete_object(Bucket=self._bucket, Key=key)
