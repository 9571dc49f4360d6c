"""The pricing rules that a study can name."""

from gridbid.rules.own import OwnRule
from gridbid.rules.sale import Pricing
from gridbid.rules.vickrey import VICKREY

_RULES = (
    Pricing("uniform", lambda sale: sale.price * sale.dispatch, marginal=True, piecewise_linear=True, separable=True),
    Pricing("pay_as_bid", lambda sale: sale.offered_cost, piecewise_linear=True, separable=True),
    VICKREY,
)
PRICINGS = {rule.name: rule for rule in _RULES}


def pricing_of(given: str | OwnRule) -> Pricing:
    if isinstance(given, str):
        return PRICINGS[given]
    return Pricing(given.name, lambda sale: given("market.pricing", sale, sale.dispatch.shape), own=given)
