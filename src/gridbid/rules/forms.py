"""How a bid x becomes an offer price. Plain arithmetic, so NumPy and JAX arrays both serve."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Cost(NamedTuple):
    """Marginal cost at q MW into a piece is first + rise + slope * q."""

    first: Any
    rise: Any
    slope: Any
    average: Any  # per MWh at full capacity


@dataclass(frozen=True)
class BidForm:
    name: str
    label: str  # for an axis
    offer: Callable[[Any, Cost], tuple[Any, Any]] = field(compare=False)  # price at q = 0, and slope; linear in x
    truthful: Callable[[Cost], Any] = field(compare=False)
    flat: bool = False
    multiplier: bool = False  # or else the bid is a price
    stepped: bool = False  # whether a generator bids for several equal blocks

    @property
    def is_price(self) -> bool:
        """Whether the bid is the offer itself."""
        return self.flat and not self.multiplier


def _one(cost: Cost) -> Any:
    return 1 + 0 * cost.first


def _flat(x: Any, cost: Cost) -> tuple[Any, Any]:
    return x, 0 * cost.slope


_FORMS = (
    BidForm("price", "Bid (per MWh)", _flat, lambda c: c.average, flat=True),
    BidForm("steps", "Mean bid of the steps (per MWh)", _flat, lambda c: c.average, flat=True, stepped=True),
    BidForm("markup", "Bid (× cost)", lambda x, c: _flat(x * c.average, c), _one, flat=True, multiplier=True),
    BidForm(
        "curve_markup",
        "Bid (× marginal cost)",
        lambda x, c: (x * (c.first + c.rise), x * c.slope),
        _one,
        multiplier=True,
    ),
    BidForm("intercept", "Bid intercept (per MWh)", lambda x, c: (x + c.rise, c.slope), lambda c: c.first),
    BidForm("slope", "Bid (× true slope)", lambda x, c: (c.first + x * c.rise, x * c.slope), _one, multiplier=True),
)
BID_FORMS = {form.name: form for form in _FORMS}
