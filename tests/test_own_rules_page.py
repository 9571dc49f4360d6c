"""The manual's page on users' rules runs, and the prices in its table are equilibria."""

import re
from pathlib import Path

import pytest

import gridbid

PAGE = Path(__file__).parent.parent / "docs/own-rules.md"


def test_the_examples_run_and_the_tabled_prices_are_equilibria():
    text, names = PAGE.read_text(encoding="utf-8"), {"__name__": "__main__"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    tabled = dict(re.findall(r"^\| `(\w+)` \| \d+ \| (\d+) \|", text, re.MULTILINE))
    # Each rule's equilibrium offers, worked out on paper: North just undercuts the imports, or South.
    for name, rule, bids in [
        ("uniform", "uniform", [119.999, 130, 80]),
        ("revenue_cap", names["revenue_cap"], [10, 79.999, 80]),
    ]:
        outcome = gridbid.clear(names["study"], bids, gap=True, set={"market.pricing": rule})
        assert outcome["equilibrium"] and outcome["price"] == pytest.approx(float(tabled[name]), abs=0.01)
