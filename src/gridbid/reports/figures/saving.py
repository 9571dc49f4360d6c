"""Figures as PNG and PDF files."""

import io
from collections.abc import Mapping
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from gridbid.reports.figures.lettering import unusual_texts
from gridbid.reports.figures.style import paper_style
from gridbid.runs.folder.files import replace

SIGNATURE = "gridbid report"  # in each file's metadata, to tell ours from the user's


def save_figures(figures: Mapping[str, Figure], folder: Path) -> dict[str, bytes]:
    """Write each in both formats, remove our earlier figures that are not among them, and return the PNGs."""
    folder.mkdir(exist_ok=True)
    with paper_style():
        pictures = {name: _png(figure) for name, figure in figures.items()}
        for name, figure in figures.items():
            replace(folder / f"{name}.png", pictures[name])
            replace(folder / f"{name}.pdf", _pdf(figure))
    for path in [*folder.glob("*.png"), *folder.glob("*.pdf")]:
        if path.stem not in figures and path.is_file() and SIGNATURE.encode() in path.read_bytes():
            path.unlink()
    return pictures


def _png(figure: Figure) -> bytes:
    stored = io.BytesIO()
    figure.savefig(stored, format="png", metadata={"Software": SIGNATURE}, pil_kwargs={"compress_level": 3})
    return stored.getvalue()


def _pdf(figure: Figure) -> bytes:
    stored = io.BytesIO()
    # Publishers ask for TrueType (42), but the CJK font's outlines can only be embedded as Type 3.
    with mpl.rc_context({"pdf.fonttype": 3 if unusual_texts(figure) else 42}):
        figure.savefig(stored, format="pdf", metadata={"Creator": SIGNATURE, "CreationDate": None})
    return stored.getvalue()
