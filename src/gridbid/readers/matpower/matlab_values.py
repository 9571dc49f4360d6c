"""The values of MATLAB expressions: arithmetic on numbers, matrices and parts of matrices. Nothing is executed."""

import re
from collections.abc import Callable, Mapping

import numpy as np

FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    name: getattr(np, name) for name in ("abs", "sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan")
}
CONSTANTS = {"pi": np.pi, "Inf": np.inf, "inf": np.inf, "NaN": np.nan, "nan": np.nan, "true": 1.0, "false": 0.0}
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
NUMBER = r"(?:\d+(?:\.(?![*/^])\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
NAME = r"[A-Za-z]\w*(?:\.[A-Za-z]\w*)*"
TOKEN = re.compile(rf"\[[^\[\]]*\]|{NUMBER}|{NAME}|\.[*/^]|\S")
# In a matrix, a space separates entries unless it follows an operator: [1 -2] has two, and [1 - 2] has one.
SPACED_OPERATOR = re.compile(r"\s*([*/^])\s*|\s*([+-])\s+")
# Marks where "..." joined two lines: it is white space, and still counts as a line.
JOINED = "\v"


class Unreadable(Exception):
    """Why an expression has no value, and how many lines into it the trouble lies."""

    def __init__(self, reason: str, lines_in: int = 0) -> None:
        super().__init__(reason)
        self.lines_in = lines_in


def evaluate(text: str, variables: Mapping[str, np.ndarray]) -> np.ndarray:
    """The value of an expression, always as a two-dimensional array."""
    parser = _Parser(text, variables)
    with np.errstate(all="ignore"):
        value = parser.sum()
    parser.expect("")
    return value


def locate(subscripts: str, matrix: np.ndarray, variables: Mapping[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    """The NumPy index that `(rows, columns)` stands for."""
    parser = _Parser(subscripts, variables)
    index = parser.subscripts(matrix)
    parser.expect("")
    return index


def matrix_rows(body: str) -> list[tuple[int, str]]:
    """Each row between a matrix's brackets, with the number of lines before it."""
    rows, lines_in = [], 0
    for line in body.split("\n"):
        rows += [(lines_in, row) for row in line.split(";") if row.strip()]
        lines_in += 1 + line.count(JOINED)
    return rows


def _matrix(body: str, variables: Mapping[str, np.ndarray]) -> np.ndarray:
    rows: list[list[float]] = []
    for lines_in, row in matrix_rows(body):
        try:
            values = [float(entry) for entry in row.replace(",", " ").split()]
        except ValueError:
            entries = SPACED_OPERATOR.sub(r"\1\2", row).replace(",", " ").split()
            try:
                values = [_scalar(evaluate(entry, variables)) for entry in entries]
            except Unreadable as error:
                raise Unreadable(str(error), lines_in) from None
        if rows and len(values) != len(rows[0]):
            raise Unreadable(f"this row has {len(values)} entries, and the first has {len(rows[0])}", lines_in)
        rows.append(values)
    return np.array(rows, float) if rows else np.zeros((0, 0))


def _scalar(value: np.ndarray) -> float:
    if value.size != 1:
        raise Unreadable("a single number is needed here")
    return value.item()


def _apply(operator: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    matrix_algebra = {"*": left.size > 1 and right.size > 1, "/": right.size > 1, "^": left.size > 1 or right.size > 1}
    if matrix_algebra.get(operator) or (left.shape != right.shape and 1 not in (left.size, right.size)):
        raise Unreadable(f"'{operator}' is read only entry by entry, on equal shapes or with a single number")
    return OPERATORS[operator[-1]](left, right)


class _Parser:
    """Recursive descent, one method for each level of MATLAB's precedence."""

    def __init__(self, text: str, variables: Mapping[str, np.ndarray]) -> None:
        self.tokens = ["", *reversed(TOKEN.findall(text))]
        self.variables = variables

    def take(self, *choices: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in choices else ""

    def expect(self, token: str) -> None:
        if self.tokens[-1] != token:
            raise self.unexpected()
        self.tokens.pop()

    def unexpected(self) -> Unreadable:
        return Unreadable(f"'{self.tokens[-1][:20]}' is not understood here" if self.tokens[-1] else "it ends early")

    def chain(self, operators: str, operand: Callable[[], np.ndarray]) -> np.ndarray:
        value = operand()
        while operator := self.take(*operators.split()):
            value = _apply(operator, value, operand())
        return value

    def signed(self, operand: Callable[[], np.ndarray]) -> np.ndarray:
        sign = self.take("+", "-")
        return operand() if not sign else self.signed(operand) * (-1 if sign == "-" else 1)

    def sum(self) -> np.ndarray:
        return self.chain("+ -", lambda: self.chain("* / .* ./", lambda: self.signed(self.power)))

    def power(self) -> np.ndarray:
        return self.chain("^ .^", lambda: self.signed(self.atom))

    def atom(self) -> np.ndarray:
        token = self.tokens[-1]
        if token == "(":
            return self.bracketed()
        if len(token) > 1 and token[0] == "[":
            return _matrix(self.tokens.pop()[1:-1], self.variables)
        if re.fullmatch(NUMBER, token):
            return np.array([[float(self.tokens.pop())]])
        if token in self.variables:
            value = self.variables[self.tokens.pop()]
            return value[self.subscripts(value)] if self.tokens[-1] == "(" else value
        if token in CONSTANTS:
            return np.array([[CONSTANTS[self.tokens.pop()]]])
        if token in FUNCTIONS:
            return FUNCTIONS[self.tokens.pop()](self.bracketed())
        raise self.unexpected()

    def bracketed(self) -> np.ndarray:
        self.expect("(")
        value = self.sum()
        self.expect(")")
        return value

    def subscripts(self, matrix: np.ndarray) -> tuple[np.ndarray, ...]:
        self.expect("(")
        rows = self.positions(matrix.shape[0])
        self.expect(",")
        columns = self.positions(matrix.shape[1])
        self.expect(")")
        return np.ix_(rows, columns)

    def positions(self, length: int) -> np.ndarray:
        if self.take(":"):
            return np.arange(length)

        def bound() -> np.ndarray:
            value = np.array([length]) if self.take("end") else self.sum().ravel()
            if not np.isin(value, np.arange(1, length + 1)).all():
                raise Unreadable(f"an index is not a whole number from 1 to {length}")
            return value.astype(int)

        first = bound()
        return np.arange(_scalar(first) - 1, _scalar(bound())).astype(int) if self.take(":") else first - 1
