"""The `[pano]` settings. Every front end looks at them as it starts, and so they stand below the board itself."""

import os
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.model.limits import MAX_DOC_DAYS
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.settings import Section, read_section, user_settings_file

_RETIRED_VARIABLES = {
    "PANDO_PANO_MAX_TTL_DAYS": "max_ttl_days",
    "PANDO_PANO_STORAGE": "storage",
    "PANDO_PANO_S3_BUCKET": "s3_bucket",
    "PANDO_PANO_S3_ENDPOINT": "s3_endpoint",
}


class PanoSettings(Section, frozen=True):
    max_ttl_days: Annotated[int, Meta(ge=1, le=1_000_000)] = MAX_DOC_DAYS
    storage: Literal["local", "s3"] = "local"
    s3_bucket: str = ""
    s3_endpoint: str = ""
    s3_region: str = ""
    s3_profile: str = ""
    s3_access_key_id: str = ""
    s3_secret_access_key: str = ""

    def __post_init__(self) -> None:
        if self.storage == "s3" and not self.s3_bucket:
            raise ValueError("S3 storage needs `s3_bucket`")
        # Left to itself, boto3 would sign with whatever it finds in the environment.
        if self.storage == "s3" and not (self.s3_profile or (self.s3_access_key_id and self.s3_secret_access_key)):
            raise ValueError("S3 storage needs `s3_profile`, or `s3_access_key_id` and `s3_secret_access_key`")


def pano_settings() -> PanoSettings:
    refuse_retired_variables()
    return _read()


def refuse_retired_variables() -> None:
    """One that only repeats the settings does no harm."""
    for variable, key in _RETIRED_VARIABLES.items():
        if (value := os.environ.get(variable)) and value != str(getattr(_read(), key)):
            message = f"{variable} is set, but Pando no longer reads it, since agents' clients do not all pass it on."
            hint = f"Set `{key}` under [pano] in {user_settings_file()}, and unset the variable."
            raise Refusal("invalid-settings", message, hint)


def _read() -> PanoSettings:
    return read_section("pano", PanoSettings, user_settings_file())
