"""Units of power and energy, as headers and users spell them."""

import re
import unicodedata
from typing import NamedTuple

_MW_PER_PREFIX = {"": 1e-6, "k": 1e-3, "m": 1.0, "g": 1e3, "t": 1e6}
_MULTIPLES = {None: 1.0, "万": 1e4, "亿": 1e8}
_SYMBOLS = {
    "千瓦": "kw", "兆瓦": "mw", "吉瓦": "gw", "kilowatt": "kw", "megawatt": "mw", "gigawatt": "gw",
    "w小时": "wh", "w时": "wh", "w·h": "wh", "w hour": "wh", "w-hour": "wh", "whour": "wh", "wh/h": "w",
}  # fmt: skip
_UNIT = re.compile(r"(?<![a-z])(万|亿)? ?([kmgt]?)w(h?)s?(?![a-z])|(万|亿)([kmg])w(h?)")
_OPENING = re.compile(r"[(\[](?:[x×]? ?(?:(?P<tens>10+)|10\^?(?P<exponent>[2-9])))?$")  # '(', '(1000' or '(10^4'
_PER = re.compile(r"(?:eur|usd|gbp|aud|cny|rmb|ct|[$€£¥元])\s*(?:/|per|_|_per_)\s*[kmg]wh?")


class Unit(NamedTuple):
    size: float  # in MW, or in MWh if energy
    energy: bool

    def to_mw(self, step_minutes: float) -> float:
        """The factor that turns a value into mean MW over its interval."""
        return self.size * 60 / step_minutes if self.energy else self.size


MW = Unit(1.0, False)


def _spelt_out(text: str) -> str:
    # 'LoadMWh' has a word break before its unit.
    text = re.sub(r"(?<=[a-z]{2})(?=[kMG]Wh?\b)", " ", unicodedata.normalize("NFKC", text)).casefold()
    text = re.sub(r"(?<![a-z])([kmg]) (?=wh?\b)", r"\1", text)
    for word, symbol in _SYMBOLS.items():
        text = text.replace(word, symbol)
    return text


def unit_in(header: str) -> Unit | None:
    """The unit that a header states. A price per MWh is not an energy, and a lone 'W' may be a zone."""
    text = _PER.sub(" ", _spelt_out(header))
    found = []
    for match in _UNIT.finditer(text):
        multiple, prefix, hours = match.group(4, 5, 6) if match[4] else match.group(1, 2, 3)
        bracketed = _OPENING.search(text[: match.start()].rstrip())
        size = _MULTIPLES[multiple] * _MW_PER_PREFIX[prefix]
        if bracketed:
            size *= float(bracketed["tens"] or 1) * 10 ** int(bracketed["exponent"] or 0)
        # 'TW' is also Taiwan.
        if bracketed or hours or prefix in ("k", "m", "g"):
            found.append((bool(bracketed), Unit(size, bool(hours))))
    return max(reversed(found), key=lambda entry: entry[0])[1] if found else None


def unit_named(name: str) -> Unit | None:
    """The unit that a whole string names, such as 'kWh'."""
    return unit_in(f"({name.strip()})") if _UNIT.fullmatch(_spelt_out(name.strip())) else None


def is_unit_label(cell: str) -> bool:
    """Whether a cell belongs in a row of units under the header."""
    label = cell.strip("[]() ")
    return label == "%" or unit_named(label) is not None or bool(_PER.fullmatch(_spelt_out(label)))
