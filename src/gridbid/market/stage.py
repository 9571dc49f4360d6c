"""A stage of a market, and the mechanisms that clear one. Their methods load JAX only when they are called."""

from __future__ import annotations

import abc
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from gridbid.rules.forms import BidForm
from gridbid.rules.sale import Pricing

if TYPE_CHECKING:
    from jaxtyping import Array, Float, Int

    from gridbid.market.offers.auction import Auction, Cleared

# From a warm start, a period, a deviating firm and its trial: the next warm start, and the firm's payoff.
Payoff = Callable[[Any, Any, Any, Any], tuple[Any, Any]]
SMALLEST_NETWORK = 300  # coefficients: a smaller network counts as this large


@dataclass(frozen=True)
class Mechanism(abc.ABC):
    """How offers become dispatch and prices. `system` is the market's grid, and `warm` what one clearing leaves."""

    has_one_price: ClassVar[bool] = False  # if so, a firm's best reply can be read off its residual demand

    @abc.abstractmethod
    def clear(self, auction: Auction, system: Any, warm: Any, sloped: bool) -> tuple[Cleared, Any]:
        """`sloped=False` promises that every offer is flat."""

    @abc.abstractmethod
    def size(self, system: Any, offers: int) -> int:
        """The coefficients in one clearing."""

    def cold_start(self, system: Any, solver_size: int) -> Any:
        return None

    def deviations(
        self, payoff: Payoff, warm: Any, periods: Any, firms: Int[Array, "period firm"], trials: Array
    ) -> Float[Array, "period firm trial"]:
        """By default each trial is cleared in turn, starting from the one before."""
        import jax.numpy as jnp
        from jax import lax

        def one_period(warm: Any, row: tuple) -> tuple[Any, Array]:
            period, firms, trials = row
            listed = jnp.repeat(firms, trials.shape[1]), trials.reshape(-1, trials.shape[2])
            warm, payoffs = lax.scan(lambda warm, trial: payoff(warm, period, *trial), warm, listed)
            return warm, payoffs.reshape(trials.shape[:2])

        return lax.scan(one_period, warm, (periods, firms, trials))[1]


@dataclass(frozen=True)
class OneNode(Mechanism):
    has_one_price = True

    def clear(self, auction: Auction, system: Any, warm: Any, sloped: bool) -> tuple[Cleared, Any]:
        from gridbid.market.clearing import one_node

        return one_node.clear(auction, sloped=sloped), None

    def size(self, system: Any, offers: int) -> int:
        return offers

    def deviations(self, payoff: Payoff, warm: Any, periods: Any, firms: Array, trials: Array) -> Array:
        """All periods and firms side by side. A loop over trials keeps XLA from working each period out many times."""
        import jax

        periods = jax.tree.map(lambda leaf: leaf.repeat(firms.shape[1], axis=0), periods)
        by_trial, side_by_side = trials.reshape(-1, *trials.shape[2:]).swapaxes(0, 1), jax.vmap(payoff, (None, 0, 0, 0))
        payoffs = jax.lax.map(lambda trial: side_by_side(None, periods, firms.ravel(), trial)[1], by_trial)
        return payoffs.T.reshape(trials.shape[:3])


@dataclass(frozen=True)
class DcNetwork(Mechanism):
    def clear(self, auction: Auction, system: Any, warm: Any, sloped: bool) -> tuple[Cleared, Any]:
        from gridbid.market.clearing import network

        if (order := auction.tie_order) is not None:
            auction = auction._replace(tie_order=(order[None, :] < order[:, None]).sum(axis=1).astype(float))
        return network.clear(auction, system, warm)

    def size(self, system: Any, offers: int) -> int:
        return max(system.by_trade.size, SMALLEST_NETWORK)

    def cold_start(self, system: Any, solver_size: int) -> Any:
        from gridbid.market.clearing import network

        return network.cold_start(system, solver_size)


@dataclass(frozen=True)
class Stage:
    form: BidForm
    mechanism: Mechanism
    pricing: Pricing
    horizon: Literal["period", "scenario"]  # what a firm deviates over; stores link the periods
