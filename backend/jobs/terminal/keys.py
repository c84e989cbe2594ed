"""The bytes that a key or a paste sends. They depend on the modes that the program has set, so the emulator says."""

import re

from pyghostty.core import check, ffi, lib

from pando.backend.jobs.terminal.emulator import Emulator

_MODIFIERS = {"shift": 1, "ctrl": 2, "alt": 4}
_NAMES = {"up": "arrow_up", "down": "arrow_down", "left": "arrow_left", "right": "arrow_right"}
_NAMES |= {"pageup": "page_up", "pagedown": "page_down"}
_NAMED = re.compile(r"[a-z][a-z0-9]*")
_NOT_PASTED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_LONGEST_SEQUENCE = 128


def key_bytes(emulator: Emulator, key: str) -> bytes:
    """A key is a character or a name, after any modifiers: `é`, `enter`, `ctrl+c`, `alt+left`.

    One that terminals do not have sends nothing.
    """
    if len(key) == 1:
        return key.encode()
    held, _, name = re.sub(r"\+$", "plus", key).rpartition("+")
    name, modifiers = {"plus": "+", "space": " "}.get(name, name), held.split("+") if held else []
    if not _MODIFIERS.keys() >= set(modifiers):
        return b""
    encoder, event = ffi.new("GhosttyKeyEncoder*"), ffi.new("GhosttyKeyEvent*")
    check(lib.ghostty_key_encoder_new(ffi.NULL, encoder), "encoder")
    check(lib.ghostty_key_event_new(ffi.NULL, event), "key")
    try:
        lib.ghostty_key_encoder_setopt_from_terminal(encoder[0], emulator.handle)
        # Otherwise macOS would take Alt for the key that makes accents.
        as_alt = ffi.new("GhosttyOptionAsAlt*", lib.GHOSTTY_OPTION_AS_ALT_TRUE)
        lib.ghostty_key_encoder_setopt(encoder[0], lib.GHOSTTY_KEY_ENCODER_OPT_MACOS_OPTION_AS_ALT, as_alt)
        lib.ghostty_key_event_set_action(event[0], lib.GHOSTTY_KEY_ACTION_PRESS)
        lib.ghostty_key_event_set_mods(event[0], sum(_MODIFIERS[each] for each in set(modifiers)))
        is_named = _NAMED.fullmatch(name)
        code = getattr(lib, f"GHOSTTY_KEY_{_NAMES.get(name, name).upper()}", 0) if is_named else 0
        lib.ghostty_key_event_set_key(event[0], code)
        # The event borrows these bytes.
        text = (name.upper() if "shift" in modifiers else name).encode()
        if len(name) == 1:
            lib.ghostty_key_event_set_utf8(event[0], text, len(text))
            lib.ghostty_key_event_set_unshifted_codepoint(event[0], ord(name.lower()[0]))
        sent, length = ffi.new("char[]", _LONGEST_SEQUENCE), ffi.new("size_t*")
        check(lib.ghostty_key_encoder_encode(encoder[0], event[0], sent, len(sent), length), "key")
        return bytes(ffi.buffer(sent, length[0]))
    finally:
        lib.ghostty_key_event_free(event[0])
        lib.ghostty_key_encoder_free(encoder[0])


def paste_bytes(emulator: Emulator, text: str) -> bytes:
    """Without control characters, which could end the paste and pass for keys."""
    pasted = re.sub(r"\r?\n", "\r", _NOT_PASTED.sub("", text)).encode()
    return b"\x1b[200~%b\x1b[201~" % pasted if emulator.brackets_pastes else pasted
