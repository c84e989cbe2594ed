"""The ways in which a column's values may be spelled, and how each is put into one plain form."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

_NULLS = frozenset({"", "null", "NULL", "Null", "N/A", "n/a", "#N/A", "\\N"})
# Among words these may be meant: NA is Namibia.
_NULLS_AMONG_VALUES = _NULLS | {"NA", "NaN", "nan", "None", "-", "–", "—"}
_TRUTHS = dict.fromkeys(("true", "yes", "wahr", "vrai"), "true") | dict.fromkeys(
    ("false", "no", "falsch", "faux"), "false"
)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_PLAIN_NUMBER = re.compile(r"-?[1-9][0-9]*(?:\.[0-9]*[1-9])?|-?0\.[0-9]*[1-9]|0")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_CURRENCY = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF)"
_TIME = (
    r"(?:(?:T|,?\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?P<half>[AP]M)?\s*(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SURE_DATES = (
    r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
    rf"(?:[a-z]{{3,9}},\s)?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-\s](?P<month>[a-z]{{3,9}})\.?[-,\s]\s?{_YEAR}",
    rf"(?:[a-z]{{3,9}},\s)?(?P<month>[a-z]{{3,9}})\.?\s(?P<day>\d\d?)(?:st|nd|rd|th)?,?\s{_YEAR}",
)
# Nobody writes the month first with dots, and 1.2.24 is a version.
_DAY_FIRST = (
    rf"(?P<day>\d\d?)([-/])(?P<month>\d\d?)\2{_YEAR}",
    r"(?P<day>\d\d?)\.\s?(?P<month>\d\d?)\.\s?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
)
_MONTH_FIRST = (rf"(?P<month>\d\d?)([-/])(?P<day>\d\d?)\2{_YEAR}",)
_PLAIN_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_PLAIN_MOMENT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ](?!00:00:00\Z)[0-9]{2}:[0-9]{2}:[0-9]{2}Z?")


@dataclass(frozen=True, eq=False)
class Spelling:
    """`plain` gives a value's plain form, or None if it is not spelled so. `choice` tells it from its rival."""

    family: str
    plain: Callable[[str], str | None]
    choice: str = ""
    is_as_written: bool = False

    @property
    def nulls(self) -> frozenset[str]:
        return _NULLS if self.family == "text" else _NULLS_AMONG_VALUES

    def type_of(self, plain: Collection[str]) -> str:
        if self.family == "number" and not self.is_as_written:
            return "number" if "." in "".join(plain) else "integer"
        return "datetime" if self.family == "date" and ":" in "".join(plain) else self.family


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    """A leading zero makes a code, such as a postcode, and no number."""
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{other}'’ \xa0\u202f\u2009])(?:\d{{3}}(?P=group)|\d\d(?P=group))*\d{{3}}"
    digits = (
        rf"(?P<whole>0|[1-9]\d*|{grouped}|(?=[{mark}]\d))(?:[{mark}](?P<part>\d+))?(?:[eE](?P<power>[-+]?\d{{1,3}}))?"
    )
    space = r"[ \xa0\u202f]?"
    before = rf"(?P<open>\()?(?P<sign>[-−+])?(?:{_CURRENCY}{space}(?P<inner>[-−])?)?"
    return re.compile(rf"{before}{digits}(?:{space}(?:{_CURRENCY}|(?P<percent>%)))?(?(open)\)|(?P<after>-)?)", re.ASCII)


def _number(pattern: re.Pattern[str], is_plain: re.Pattern[str], value: str) -> str | None:
    if is_plain.fullmatch(value):
        return value
    if not (found := pattern.fullmatch(value if value.isascii() else value.translate(_FULL_WIDTH))):
        return None
    whole = found["whole"].replace(found["group"], "") if found["group"] else found["whole"] or "0"
    # A telephone number, more likely than not.
    if found["sign"] == "+" and len(whole) > 7 and not found["part"]:
        return None
    digits = f"{whole}.{found['part'] or ''}"
    if power := int(found["power"] or 0) - 2 * bool(found["percent"]):
        digits = f"{Decimal(f'{digits}e{power}'):f}"
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    is_negative = found["open"] or found["inner"] or found["after"] or found["sign"] in ("-", "−")
    return f"-{digits}" if is_negative and digits != "0" else digits


def _date(patterns: list[re.Pattern[str]], value: str) -> str | None:
    try:
        if _PLAIN_DATE.fullmatch(value) or _PLAIN_MOMENT.fullmatch(value):
            datetime.datetime.fromisoformat(value)
            return value.replace(" ", "T")
        found = next(filter(None, (pattern.fullmatch(value) for pattern in patterns)), None)
        return _moment(found) if found else None
    except (ValueError, KeyError, OverflowError):
        return None


def _moment(found: re.Match[str]) -> str:
    year, month = int(found["year"]), found["month"].lower()
    # Where spreadsheets draw the line.
    year += 0 if len(found["year"]) == 4 else 2000 if year < 30 else 1900
    hour, minute, second = (int(found[name] or 0) for name in ("hour", "minute", "second"))
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].upper() == "PM")
    day = (year, int(month) if month.isdigit() else _MONTHS[month], int(found["day"]))
    moment = datetime.datetime(*day, hour, minute, second)
    fraction, zone = f".{found['fraction'] or ''}".rstrip("0").rstrip("."), found["zone"] or ""
    if zone[1:2].isdigit():
        moment -= int(f"{zone[0]}1") * datetime.timedelta(hours=int(zone[1:3]), minutes=int(zone[3:].lstrip(":") or 0))
    # A spreadsheet adds midnight to a date.
    return f"{moment.isoformat()}{fraction}{'Z' if zone else ''}".removesuffix("T00:00:00")


def _dates(*patterns: str) -> Callable[[str], str | None]:
    return partial(_date, [re.compile(pattern + _TIME, re.IGNORECASE) for pattern in (*_SURE_DATES, *patterns)])


TEXT = Spelling("text", lambda value: unicodedata.normalize("NFC", value.replace("\r\n", "\n")))
SPELLINGS = (
    Spelling("boolean", lambda value: _TRUTHS.get(value.lower())),
    Spelling("number", partial(_number, _number_pattern(".", ","), _PLAIN_NUMBER), "point"),
    Spelling("number", partial(_number, _number_pattern(",", "."), _PLAIN_INTEGER), "comma"),
    Spelling("date", _dates(*_DAY_FIRST), "day-first"),
    Spelling("date", _dates(*_MONTH_FIRST), "month-first"),
    TEXT,
)


def family_of(value: str) -> str:
    return next(spelling.family for spelling in SPELLINGS if spelling.plain(value) is not None)


def may_differ(values: Collection[str]) -> Iterator[str]:
    """Those that rivals could read differently. It spares the rest a second reading."""
    return (value for value in values if not (_PLAIN_INTEGER.fullmatch(value) or _PLAIN_DATE.match(value)))
