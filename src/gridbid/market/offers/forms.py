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
    multiplier: tuple[float, float] | None  # the default range; None if the bid is a price


BID_FORMS = {
    "markup": BidForm(lambda x, c: (x * c.average, 0 * c.slope), lambda c: 1 + 0 * c.first, True, (0.5, 1.5)),
    "price": BidForm(lambda x, c: (x, 0 * c.slope), lambda c: c.average, True, None),
    "steps": BidForm(lambda x, c: (x, 0 * c.slope), lambda c: c.average, True, None),
    "curve_markup": BidForm(
        lambda x, c: (x * (c.first + c.rise), x * c.slope), lambda c: 1 + 0 * c.first, False, (0.5, 3.0)
    ),
    "intercept": BidForm(lambda x, c: (x + c.rise, c.slope), lambda c: c.first, False, None),
    "slope": BidForm(lambda x, c: (c.first + x * c.rise, x * c.slope), lambda c: 1 + 0 * c.first, False, (0.5, 6.0)),
}
