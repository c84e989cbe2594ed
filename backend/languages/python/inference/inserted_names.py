"""The names that inserted annotations use."""

# The modules that inserted code uses, under names that no program has.
TYPING = "_pando_typing"
EXTENSIONS = "_pando_ty"
IMPORTS = f"import typing as {TYPING}, ty_extensions._internal as {EXTENSIONS}"
ANY = f"{TYPING}.Any"


def type_of(expression: str) -> str:
    return f"{EXTENSIONS}.TypeOf[{expression}]"
