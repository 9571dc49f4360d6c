"""A report page of any kind: a title, findings, and sections of text, tables and figures. All text is escaped."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from gridbid.reports.figures.saving import save_figures
from gridbid.runs.folder.files import replace


class Finding(NamedTuple):
    headline: str
    detail: str = ""
    caution: bool = False


class Table(NamedTuple):
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)  # the columns that do not hold numbers


class Plate(NamedTuple):
    """A figure with its caption. `name` names its files, so it never comes from a study."""

    name: str
    figure: Figure
    caption: str


class Film(NamedTuple):
    """An animation, likewise."""

    name: str
    gif: bytes
    caption: str


Block = str | Table | Plate | Film | None  # None is for something that does not apply


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Page(NamedTuple):
    title: str
    subtitle: str
    findings: Sequence[Finding]
    sections: Sequence[Section]
    footer: str = ""

    @property
    def figures(self) -> dict[str, Figure]:
        blocks = (block for section in self.sections for block in section.blocks)
        return {block.name: block.figure for block in blocks if isinstance(block, Plate)}


def write_page(page: Page, folder: Path) -> Path:
    """Write report.html, which needs no other file, and figures/."""
    path = folder / "report.html"
    replace(path, to_html(page, save_figures(page.figures, folder / "figures")))
    for film in (block for section in page.sections for block in section.blocks if isinstance(block, Film)):
        replace(folder / "figures" / f"{film.name}.gif", film.gif)
    return path


def to_html(page: Page, pictures: dict[str, bytes]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests |= {
        "table": lambda block: isinstance(block, Table),
        "plate": lambda block: isinstance(block, Plate),
        "film": lambda block: isinstance(block, Film),
    }
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = environment.from_string(files("gridbid.reports").joinpath("page.html.jinja").read_text(encoding="utf-8"))
    return template.render(
        page=page,
        sections=[section for section in page.sections if any(section.blocks)],
        pictures=pictures,
    )
