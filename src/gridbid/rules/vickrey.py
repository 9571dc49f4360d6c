"""Vickrey pricing, under which no firm can do better than to offer its true cost."""

from typing import Any

from gridbid.rules.sale import Pricing, Sale


def pay(sale: Sale) -> Any:
    """A firm is paid the offered cost that it saves the others: its own, and what it saves the market beyond that."""
    share = sale.dispatch / (sale.firm_dispatch + (sale.firm_dispatch == 0))
    return sale.offered_cost + share * sale.saving()


VICKREY = Pricing("vickrey", pay, piecewise_linear=True)
