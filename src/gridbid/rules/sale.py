"""What a pricing rule is given, and what it is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxtyping import Array, Float, Int


@dataclass(frozen=True)
class Sale:
    """One period, once the market has cleared. Money is per hour."""

    price: Float[Array, "generator"]  # per MWh, at its bus
    dispatch: Float[Array, "generator"]  # MW
    offered_cost: Float[Array, "generator"]  # the area under its accepted offer
    true_cost: Float[Array, "generator"]  # of its dispatch, without any fixed cost
    available: Float[Array, "generator"]  # MW
    firm: Int[Array, "generator"]
    firm_dispatch: Float[Array, "generator"]  # MW of all that its firm owns
    # By how much the offered cost of the whole market would rise without each generator's firm. It clears again.
    saving: Callable[[], Float[Array, "generator"]]


@dataclass(frozen=True)
class Pricing:
    name: str
    pay: Callable[[Sale], Any] = field(compare=False)  # each generator's payment
    # Whether all pay and are paid their bus's price. If not, buyers pay just what sellers get.
    marginal: bool = False
    # Whether a payment is linear in a flat offer between its rivals' offers, which makes the gap's search exact.
    piecewise_linear: bool = False
    # Whether a generator's payment depends on its own entries alone, so that a trial need not settle the others.
    separable: bool = False
    own: Any = None  # the user's function that it comes from
