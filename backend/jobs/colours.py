"""A job's output as runs with meanings. Only colours and attributes are obeyed; other escapes stay in the text."""

import re

Run = tuple[str, str]

_STYLE = re.compile(r"\x1b\[([0-9;:]{0,60})m")
# What tools send along with their colours, and would only be noise if it were spelled out.
_IDLE = re.compile(r"\x1b(?:\[[02]?K|\[\?25[hl]|\(B)")
_RETURN = re.compile(r"\r|\x1b\[[01]?G")
_ATTRIBUTES = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse", 9: "strike"}
_ENDS = {22: ("bold", "dim"), 23: ("italic",), 24: ("underline",), 27: ("reverse",), 29: ("strike",)}
_ENDS |= {39: ("ink",), 49: ("paper",)}
_NUMBERED = {
    first + offset: (layer, str(colour + offset))
    for first, layer, colour in ((30, "ink", 0), (90, "ink", 8), (40, "paper", 0), (100, "paper", 8))
    for offset in range(8)
}


def uncoloured(text: str) -> str:
    return _STYLE.sub("", _IDLE.sub("", text))


class Painter:
    """Reads lines in order, since a colour lasts until it is ended.

    A meaning is an attribute such as `bold`, or `ink-` or `paper-` with a terminal's colour number or `#rrggbb`.
    """

    def __init__(self) -> None:
        self._state: dict[str, str] = {}

    def runs_of(self, line: str) -> list[Run]:
        """Of a line that a progress bar wrote over and over, the last version counts."""
        shown: list[Run] = []
        for version in _RETURN.split(_IDLE.sub("", line.rstrip("\n"))):
            runs = []
            for index, part in enumerate(_STYLE.split(version)):
                if index % 2:
                    self._obey(part)
                elif part:
                    runs.append((part, " ".join(self._state[name] for name in sorted(self._state))))
            shown = runs or shown
        return shown

    def _obey(self, parameters: str) -> None:
        # The form with colons may hold an empty colour space, and is otherwise that with semicolons.
        parameters = re.sub(r"(?<!\d)4:\d", lambda match: "24" if match[0] == "4:0" else "4", parameters)
        codes = (int(code or 0) for code in re.split("[;:]", parameters.replace("::", ":")))
        for code in codes:
            if code == 0:
                self._state.clear()
            elif code in _ATTRIBUTES:
                self._state[_ATTRIBUTES[code]] = _ATTRIBUTES[code]
            elif code in _NUMBERED:
                layer, colour = _NUMBERED[code]
                self._state[layer] = f"{layer}-{colour}"
            elif code in (38, 48, 58):
                values = [min(next(codes, 0), 255) for _ in range(3 if next(codes, 0) == 2 else 1)]
                colour = f"#{bytes(values).hex()}" if len(values) == 3 else str(values[0])
                if code != 58:
                    layer = "ink" if code == 38 else "paper"
                    self._state[layer] = f"{layer}-{colour}"
            for ended in _ENDS.get(code, ()):
                self._state.pop(ended, None)
