"""YAML in and out, with limits on what a small file can expand to."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from gridbid.errors import InputError

MOST_BYTES = 10_000_000
MOST_VALUES = 2_000_000
MOST_LEVELS = 20


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB. Put long series in a CSV file.")
        return parse_yaml(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def parse_yaml(text: str, source: str) -> Any:
    try:
        parsed = YAML(typ="safe", pure=True).load(text)
    except RecursionError:
        raise _too_deep(source) from None
    except (YAMLError, ValueError, TypeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error)
        place = f"{source}, line {mark.line + 1}" if mark else source
        hint = "Indent with spaces, not tabs" if "\\t" in problem else "Check the brackets, colons and indentation"
        hint = "Keep one of the two" if "duplicate" in problem else hint
        raise InputError(f"{place}: {problem:.200}. {hint}.") from None
    _refuse_huge(parsed, source)
    return parsed


def _refuse_huge(parsed: Any, source: str) -> None:
    level, count = [parsed], 0
    for _ in range(MOST_LEVELS):
        nested = [node for node in level if isinstance(node, Mapping | list)]
        count += sum(map(len, nested))
        if count > MOST_VALUES:
            raise InputError(f"{source} expands to over {MOST_VALUES:,} values. Use fewer aliases.")
        level = [child for node in nested for child in (node.values() if isinstance(node, Mapping) else node)]
    if level:
        raise _too_deep(source)


def _too_deep(source: str) -> InputError:
    return InputError(f"{source} is nested over {MOST_LEVELS} deep. Check its brackets and aliases.")


def to_yaml(data: Any) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width, yaml.allow_unicode = None, 120, True
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(data, text)
    return text.getvalue()
