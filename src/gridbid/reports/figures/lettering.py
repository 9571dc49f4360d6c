"""Names in figures: short enough to fit, in a font that has their characters."""

import unicodedata
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import FontPath, FontProperties, findfont, get_font
from matplotlib.text import Text

from gridbid.reports.figures.style import TEXT_SIZE

SIMPLIFIED_CHINESE = 2  # the face's place in the collection; every face covers Chinese, Japanese and Korean


def inches(text: str, size: float = TEXT_SIZE) -> float:
    """A generous guess at the width, far cheaper than setting the text."""
    return sum(map(_ems, text)) * size / 72


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw%@…":
        return 1.0
    return 0.38 if character in " .,:;()ijlft" else 0.76 if character.isupper() else 0.64


def shortened(name: str, room: float = 1.7) -> str:
    """Cut in the middle to fit `room` inches, since the units of one plant differ at the end."""
    name = "".join(character if character.isprintable() else " " for character in name)
    kept, short = min(len(name) // 2, 40), name
    while inches(short) > room and kept:
        short, kept = f"{name[:kept]}…{name[-kept:]}", kept - 1
    return short


@cache
def _usual_characters() -> frozenset[str]:
    return frozenset(map(chr, get_font(findfont(FontProperties(family=["DejaVu Sans"]))).get_charmap())) | {"\n"}


def unusual_texts(figure: Figure) -> list[Text]:
    return [text for text in figure.findobj(Text) if not _usual_characters().issuperset(text.get_text())]


def choose_fonts(figure: Figure) -> None:
    """The CJK font is named by file, so it needs no installing and is read only if a name calls for it."""
    for text in unusual_texts(figure):
        from noto_cjk_sans_otc import FONT_PATH

        text.set_fontproperties(
            FontProperties(fname=FontPath(str(FONT_PATH), SIMPLIFIED_CHINESE), size=text.get_fontsize())
        )
