"""How a bid x becomes an offer price. Plain arithmetic, so NumPy and JAX arrays both serve."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Cost(NamedTuple):
    """Marginal cost at q MW into a piece is first + rise + slope * q."""

    first: Any
    rise: Any
    slope: Any
    average: Any  # per MWh at full capacity


class BidForm(NamedTuple):
    offer: Callable[[Any, Cost], tuple[Any, Any]]  # price at q = 0, and slope; both linear in x
    truthful: Callable[[Cost], Any]
    flat: bool
    multiplier: bool  # or else the bid is a price


BID_FORMS = {
    "markup": BidForm(lambda x, c: (x * c.average, 0 * c.slope), lambda c: 1 + 0 * c.first, True, True),
    "price": BidForm(lambda x, c: (x, 0 * c.slope), lambda c: c.average, True, False),
    "steps": BidForm(lambda x, c: (x, 0 * c.slope), lambda c: c.average, True, False),
    "curve_markup": BidForm(lambda x, c: (x * (c.first + c.rise), x * c.slope), lambda c: 1 + 0 * c.first, False, True),
    "intercept": BidForm(lambda x, c: (x + c.rise, c.slope), lambda c: c.first, False, False),
    "slope": BidForm(lambda x, c: (c.first + x * c.rise, x * c.slope), lambda c: 1 + 0 * c.first, False, True),
}
