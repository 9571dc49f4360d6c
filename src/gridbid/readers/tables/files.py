"""Opens table files: their format, their size limit, and Parquet, which needs no parsing."""

from pathlib import Path
from typing import Any

import pandas as pd

from gridbid.errors import InputError, suggest

MAX_FILE_BYTES = 500_000_000
Rows = list[list[Any]]


def file_format(path: Path) -> str:
    """Tell the format from the first bytes, since operators also ship plain text as '.xls'."""
    try:
        refuse_oversize(path, path.stat().st_size)
        with path.open("rb") as file:
            opening = file.read(4)
    except FileNotFoundError:
        neighbours = [other.name for other in path.parent.glob(f"*{path.suffix}")] if path.suffix else []
        hint = suggest(path.name, neighbours) if neighbours else "Check the path."
        raise InputError(f"{path}: there is no such file. {hint}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Name a CSV, XLSX or Parquet file.") from None
    if opening == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path}: is an old or password-protected Excel file. Save it as plain XLSX or CSV.")
    return {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}.get(opening, "csv")


def read_parquet_frame(path: Path) -> pd.DataFrame:
    """A Parquet file, with the column types that it states."""
    try:
        return pd.read_parquet(path, engine="pyarrow")
    except ImportError:
        raise InputError(f"{path}: Parquet needs an extra: pip install 'gridbid[parquet]'.") from None
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error}). Export it again.") from None


def refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: holds {size / 1e6:,.0f} MB, and the limit is {MAX_FILE_BYTES / 1e6:.0f} MB. "
            "Export only the columns and dates that you need."
        )
