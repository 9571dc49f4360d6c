"""A one-shot game that a user gives by its payoffs alone."""

import abc
from typing import Any, ClassVar

import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from gridbid.games.game import Game, Step


class PayoffGame(Game):
    """A state is drawn, all act at once, and they are paid. It gets what-if learning and a Nash gap."""

    periods: ClassVar[int] = 1  # type: ignore[misc]
    ends_early: ClassVar[bool] = False
    knows_payoffs: ClassVar[bool] = True

    @abc.abstractmethod
    def payoffs(self, state: Any, actions: Float[Array, "agent slot"]) -> Float[Array, "agent"]:
        """What each agent earns."""

    def reset(self, key: PRNGKeyArray) -> Any:
        return jnp.zeros(())

    def observe(self, state: Any) -> Float[Array, "agent feature"]:
        return jnp.zeros((len(self.spaces.action_mask), 0))

    def step(self, state: Any, actions: Float[Array, "agent slot"], key: PRNGKeyArray) -> Step:
        return Step(state, self.payoffs(state, actions), jnp.array(True), jnp.array(False))

    def redraw(self, state: Any, agent: Int[Array, ""], key: PRNGKeyArray) -> Any:
        """The state with all that `agent` cannot see drawn again, given what it does see."""
        return state

    @property
    def hides_payoffs(self) -> bool:
        """Whether payoffs, or the rivals' actions, depend on something that an agent cannot see."""
        return type(self).redraw is not PayoffGame.redraw

    def resting(self, state: Any) -> Float[Array, "agent slot"]:
        """What an agent does when nothing nearby earns it more or less."""
        return jnp.asarray(self.spaces.action_low)

    def stakes(self, state: Any) -> Float[Array, "agent"] | None:
        """Each agent's size, in units of payoff. None leaves it to be measured."""
        return None

    def usual_learner(self) -> dict[str, Any]:
        return {"algorithm": "what_if"}
