"""Where the bytes of files are kept: in the data folder, or in an S3 bucket."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from pando.backend.model.durable import make_durable
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.pano_settings import PanoSettings, pano_settings
from pando.backend.workspace.settings import user_settings_file

_LOCAL = "local"


class Storage(Protocol):
    def put(self, key: str, content: bytes) -> None: ...
    def get(self, key: str) -> bytes: ...
    def delete(self, key: str) -> None: ...


def chosen_storage() -> str:
    """The name of the storage for new files. Each file records its own, so changing the setting loses none."""
    settings = pano_settings()
    return _LOCAL if settings.storage == _LOCAL else f"s3:{settings.s3_bucket}"


def open_storage(name: str, home: Path) -> Storage:
    if name == _LOCAL:
        return _Folder(home)
    settings = pano_settings()
    if settings.storage != "s3":
        # Without the settings, the request would go to whichever endpoint boto3 takes by default.
        hint = f'Set `storage = "s3"` and the S3 settings under [pano] in {user_settings_file()}.'
        raise Refusal("storage-unavailable", "The file is kept in S3, which is not set up here.", hint)
    return _opened_bucket(name.removeprefix("s3:"), settings)


@functools.lru_cache(maxsize=8)
def _opened_bucket(bucket: str, settings: PanoSettings) -> Storage:
    return _Bucket(bucket, settings)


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
                make_durable(file.fileno())

    def get(self, key: str) -> bytes:
        with self._guarded():
            return (self._home / key).read_bytes()

    def delete(self, key: str) -> None:
        with self._guarded():
            (self._home / key).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (self._home / key).parent.rmdir()


class _Bucket:
    def __init__(self, bucket: str, settings: PanoSettings) -> None:
        try:
            import boto3
            from botocore.config import Config
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError as error:
            hint = "Install Pando with its `s3` extra."
            raise Refusal("storage-unavailable", "S3 storage needs boto3.", hint) from error
        self._bucket, self._errors = bucket, (BotoCoreError, ClientError, ValueError)
        config = Config(
            ignore_configured_endpoint_urls=True,
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 2},
            # Many compatible servers know none of the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._guarded():
            session = boto3.Session(
                aws_access_key_id=settings.s3_access_key_id or None,
                aws_secret_access_key=settings.s3_secret_access_key or None,
                region_name=settings.s3_region or None,
                profile_name=settings.s3_profile or None,
            )
            self._client = session.client("s3", endpoint_url=settings.s3_endpoint or None, config=config)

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
