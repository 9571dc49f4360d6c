"""MATPOWER cases and ASSUME folders as the plain data of a study. Their readers load only when needed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridbid.study.yaml_text import read_yaml


def expand_case(case: Any, folder: Path) -> dict[str, Any]:
    from gridbid.readers.matpower.case import read_case

    market = read_case(case if isinstance(case, Mapping) else folder / Path(str(case)).expanduser())
    return {"bidding": {"form": "curve_markup"}, **market}


def assume_folder(name: str, folder: Path) -> tuple[Path, str] | None:
    """FOLDER or FOLDER:CASE."""
    for place, case in (name, ""), name.rpartition(":")[::2]:
        if place and os.path.isfile((path := folder / Path(place).expanduser()) / "config.yaml"):  # noqa: PTH113
            return path, case
    return None


def expand_assume(folder: Path, name: str) -> dict[str, Any]:
    from gridbid.readers.assume.case import Case
    from gridbid.readers.assume.market import read_market

    case = Case.chosen(folder, read_yaml(folder / "config.yaml"), name)
    return {"description": f"ASSUME scenario {folder.name}, case {case.name}", "market": read_market(case)}
