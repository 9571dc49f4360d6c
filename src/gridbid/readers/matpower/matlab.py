"""The numeric variables that a MATLAB case file leaves behind, found by parsing its assignments."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridbid.errors import InputError
from gridbid.readers.matpower.matlab_values import JOINED, NAME, Unreadable, evaluate, locate, matrix_rows


def _numbered(names: str, numbers: list[int] | None = None) -> dict[str, int]:
    return dict(zip(names.split(), numbers or range(1, len(names.split()) + 1), strict=True))


# What MATPOWER's index functions return, in the order in which they return it.
INDEX_FUNCTIONS = {
    "idx_bus": _numbered("PQ PV REF NONE")
    | _numbered("BUS_I BUS_TYPE PD QD GS BS BUS_AREA VM VA BASE_KV ZONE VMAX VMIN LAM_P LAM_Q MU_VMAX MU_VMIN"),
    "idx_brch": _numbered(
        "F_BUS T_BUS BR_R BR_X BR_B RATE_A RATE_B RATE_C TAP SHIFT BR_STATUS PF QF PT QT MU_SF MU_ST"
        " ANGMIN ANGMAX MU_ANGMIN MU_ANGMAX",
        [*range(1, 12), *range(14, 20), 12, 13, 20, 21],
    ),
    "idx_gen": _numbered(
        "GEN_BUS PG QG QMAX QMIN VG MBASE GEN_STATUS PMAX PMIN MU_PMAX MU_PMIN MU_QMAX MU_QMIN"
        " PC1 PC2 QC1MIN QC1MAX QC2MIN QC2MAX RAMP_AGC RAMP_10 RAMP_30 RAMP_Q APF",
        [*range(1, 11), *range(22, 26), *range(11, 22)],
    ),
    "idx_cost": _numbered("PW_LINEAR POLYNOMIAL") | _numbered("MODEL STARTUP SHUTDOWN NCOST COST"),
}
# A quote straight after a value transposes it; any other opens a text.
NOT_CODE = re.compile(
    r"""(?P<comment>^[ \t]*%\{[ \t]*\n(?s:.*?)^[ \t]*%\}[ \t]*$|[%#].*)|(?P<joined>\.\.\..*\n)"""
    r"""|(?<![\w)\]}.'])'(?:[^'\n]|'')*'|"[^"\n]*\"""",
    re.MULTILINE,
)
ASSIGNMENT = re.compile(rf"({NAME})\s*(\([^=]*\))?\s*=(?!=)\s*(.*)", re.DOTALL)
BLOCK_OPENERS = ("if", "for", "while", "switch", "try")
BLOCK_ENDS = ("end", "endif", "endfor", "endwhile", "endfunction")


class Workspace(NamedTuple):
    """Variables by their full names, such as `mpc.bus`."""

    values: dict[str, np.ndarray]  # texts and cell arrays have none
    lines: dict[str, list[int]]  # of each row if written out, or else of the assignment
    outputs: list[str]  # what the file's function returns


def read_workspace(path: Path) -> Workspace:
    """Follow the file's assignments in order, and refuse any other statement that would run."""
    workspace = Workspace({}, {}, [])
    running: list[bool] = []  # for each open block
    for line, statement in _statements(path):
        keyword = re.split(r"\W", statement, maxsplit=1)[0]
        try:
            if keyword in BLOCK_ENDS and running:
                running.pop()
            elif statement == "else" and running:
                running[-1] = not running[-1]
            elif not all(running) and not (keyword == "elseif" and all(running[:-1])):
                running += [False] * (keyword in BLOCK_OPENERS)
            elif keyword == "if":
                condition = evaluate(statement[2:], workspace.values)
                running.append(bool(condition.size and condition.all()))
            elif keyword == "return" or keyword in BLOCK_ENDS or (keyword == "function" and workspace.lines):
                break
            elif keyword == "function":
                workspace.outputs.extend(re.findall(r"\w+", statement.rpartition("=")[0])[1:])
            else:
                _assign(statement, line, workspace)
        except (Unreadable, RecursionError) as error:
            shown = " ".join(statement.partition("\n")[0].split())[:80]
            raise InputError(
                f"{path}, line {line + getattr(error, 'lines_in', 0)}: cannot read `{shown}`: {error}. "
                "Case files are parsed, not run. Correct it, or load the case in MATPOWER and write it with savecase."
            ) from None
    return workspace


def _assign(statement: str, line: int, workspace: Workspace) -> None:
    values = workspace.values
    if statement == "define_constants":
        for numbers in INDEX_FUNCTIONS.values():
            values.update({name: np.full((1, 1), float(number)) for name, number in numbers.items()})
        return
    if (found := re.fullmatch(r"\[([\w\s,~]*)\]\s*=\s*(\w+)", statement)) and found[2] in INDEX_FUNCTIONS:
        pairs = zip(re.findall(r"\w+|~", found[1]), INDEX_FUNCTIONS[found[2]].values(), strict=False)
        values.update({name: np.full((1, 1), float(number)) for name, number in pairs})
        return
    if not (found := ASSIGNMENT.fullmatch(statement)):
        raise Unreadable("it is not an assignment")
    name, subscripts, expression = found.groups()
    if subscripts:
        if name not in values:
            raise Unreadable(f"{name} is not a matrix yet")
        index, value = locate(subscripts, values[name], values), evaluate(expression, values)
        part = values[name][index]
        if value.size != 1 and value.squeeze().shape != part.squeeze().shape:
            raise Unreadable("its two sides differ in shape")
        values[name][index] = value.item() if value.size == 1 else value.reshape(part.shape)
    elif expression == "''" or (expression.startswith("{") and expression.endswith("}")):
        values.pop(name, None)
        workspace.lines[name] = [line]
    else:
        values[name] = evaluate(expression, values).copy()
        workspace.lines[name] = [line + lines_in for lines_in, _ in matrix_rows(expression.strip("[]"))] or [line]


def _statements(path: Path) -> Iterator[tuple[int, str]]:
    """Each statement with its line, without comments and with every text emptied."""

    def blank(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found["comment"] else JOINED if found["joined"] else "''"

    code = NOT_CODE.sub(blank, path.read_text(encoding="utf-8-sig", errors="replace") + "\n")
    depth, start, line = 0, 0, 1
    for mark in re.finditer(r"[][(){};,\n]", code):
        depth += (mark[0] in "[({") - (mark[0] in "])}")
        if depth <= 0 and mark[0] in ";,\n":
            statement = code[start : mark.end()]
            if statement[:-1].strip():
                yield line, statement[:-1].strip()
            start, line = mark.end(), line + statement.count("\n") + statement.count(JOINED)
    if depth > 0:
        raise InputError(f"{path}, line {line}: a bracket opened here is never closed. Is the file cut short?")
