"""The verbs of the command line, for Python.

A study is a built-in name, a YAML or MATPOWER file, or a dictionary. `set` maps dotted keys to values as `--set` does.
"""

from gridbid.api.files import figures, new, open_run, report, series, studies
from gridbid.api.markets import clear, solve
from gridbid.api.training import collusion, compare, train
from gridbid.runs.results import Comparison, Outcome, Run

__all__ = [
    "Comparison",
    "Outcome",
    "Run",
    "clear",
    "collusion",
    "compare",
    "figures",
    "new",
    "open_run",
    "report",
    "series",
    "solve",
    "studies",
    "train",
]
