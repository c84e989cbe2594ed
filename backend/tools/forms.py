"""Requests that have several forms in one flat object."""

from collections.abc import Collection

import msgspec

from pando.backend.model.requests import Request


def require_form(request: Request, form: str, required: Collection[str], optional: Collection[str] = ()) -> None:
    """For `__post_init__`. Names are those of the wire, and only fields that default to None are judged."""
    for field in msgspec.structs.fields(request):
        given = getattr(request, field.name) is not None
        if not given and field.encode_name in required:
            raise ValueError(f"Missing field `{field.encode_name}`, which {form} needs")
        if given and field.default is None and field.encode_name not in (*required, *optional):
            raise ValueError(f"`{field.encode_name}` does not go with {form}")
