"""A user's PayoffGame, checked and given all that what-if learning asks of a game."""

from collections.abc import Callable
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from gridbid.errors import InputError
from gridbid.games.chance import normal
from gridbid.games.game import WhatIfGame
from gridbid.games.own_game import OwnGame, expect, types_of, widened
from gridbid.games.payoff_game import PayoffGame

STATES, PROFILES = 32, 256  # in the random play that checks a game and measures its stakes


class OwnPayoffGame(OwnGame, WhatIfGame):
    knows_payoffs: ClassVar[bool] = True
    suggestions: ClassVar[int] = 0  # type: ignore[misc]

    usual_stakes: Float[Array, "agent"]
    hides_payoffs: bool = eqx.field(static=True)
    varies: bool = eqx.field(static=True)
    size: int = eqx.field(static=True)

    @classmethod
    def around(cls, game: Any, **fields: Any) -> OwnGame:
        name, (agents, slots) = type(game).__name__, fields["spaces"].action_mask.shape
        if game.periods != 1 or type(game).step is not PayoffGame.step:
            raise InputError(
                f"{name} is a PayoffGame, which is played once, so it cannot have `step` or `periods`. "
                "If actions change later states, subclass gridbid.Game."
            )
        if game.hides_payoffs and type(game).redraw is PayoffGame.redraw:
            raise InputError(
                f"{name} hides payoffs, so a deviation must be judged over what the agent cannot see. "
                "Write redraw(state, agent, key), which draws that again."
            )
        fields |= {"hides_payoffs": bool(game.hides_payoffs), "size": agents * slots}
        own, key = cls(**fields, usual_stakes=jnp.ones(agents), varies=True), jax.random.key(0)
        state = own.traced("reset", key)
        for method, arguments, shape in (
            ("payoffs", [own.spaces.action_low], (agents,)),
            ("resting", [], (agents, slots)),
            ("stakes", [], (agents,)),
        ):
            expect(f"{name}.{method} should give the shape", own.traced(method, state, *arguments).shape, shape)
        redrawn = own.traced("redraw", state, np.int64(0), key)
        expect(f"{name}.redraw should give a state like that of reset,", types_of(redrawn), types_of(state))
        own.check()
        states, actions, payoffs, seen, seen_again = jax.tree.map(np.asarray, _random_play(own, key))
        _check_play(name, actions, payoffs, seen, seen_again, own.hides_payoffs)
        varies = any((leaf != leaf[0]).any() for leaf in jax.tree.leaves(states))
        return cls(**fields, usual_stakes=jnp.asarray(_measured_stakes(payoffs)), varies=varies)

    def random_play(self, key: PRNGKeyArray) -> tuple[Any, Array, Array, Array, Array]:
        """States, profiles of actions, their payoffs, what agents see, and what each sees after its own redraw."""
        (low, high), keys = self.spaces[:2], jax.random.split(key, 3)
        # Shares crowd toward both ends, so that a range that is far too wide still has its best actions tried.
        share = jax.nn.sigmoid(4 * normal(keys[0], (PROFILES, *low.shape))).at[0].set(0).at[1].set(1)
        states, actions = self.sample(keys[1], STATES), low + share * (high - low)

        def of_state(state: Any) -> tuple[Array, Array, Array]:
            again = jax.vmap(lambda agent: self.observe(self.redraw(state, agent, keys[2]))[agent])
            return jax.vmap(self.payoffs, (None, 0))(state, actions), self.observe(state), again(jnp.arange(len(low)))

        return states, actions, *jax.vmap(of_state)(states)

    def sample(self, key: PRNGKeyArray, count: int, policy: Callable[[Array], Array] | None = None) -> Any:
        return jax.vmap(self.reset)(jax.random.split(key, count))

    def redraw(self, state: Any, agent: Int[Array, ""], key: PRNGKeyArray) -> Any:
        return widened(self.held.game.redraw(state, agent, key))

    def payoffs(self, state: Any, actions: Array) -> Array:
        return jnp.asarray(self.held.game.payoffs(state, actions.astype(float)), float)

    def resting(self, state: Any) -> Array:
        return jnp.asarray(self.held.game.resting(state), float)

    def stakes(self, state: Any) -> Array:
        given = self.held.game.stakes(state)
        return self.usual_stakes if given is None else jnp.abs(jnp.asarray(given, float))

    def cliffs(self, state: Any, actions: Array) -> Float[Array, "agent 2 slot"]:
        """The rivals' nearest actions: in auctions and price games, a payoff jumps where two actions tie."""
        own, rival = actions[:, None], self.spaces.action_mask & ~np.eye(len(actions), dtype=bool)[..., None]
        below = jnp.where(rival & (actions <= own), actions, -jnp.inf).max(axis=1)
        return jnp.stack([below, jnp.where(rival & (actions > own), actions, jnp.inf).min(axis=1)], axis=1)

    def deviating(self, state: Any, actions: Array, agent: Int[Array, ""], trial: Float[Array, "slot"]) -> Array:
        """One agent's payoff from a trial, while the others keep to `actions`."""
        own = jnp.arange(len(actions)) == agent
        moved = jnp.where(own[:, None] & self.spaces.action_mask, trial, actions)
        return jnp.where(own, self.payoffs(state, moved), 0).sum()

    def what_if(self, states: Any, actions: Array, deviators: Array, trials: Array) -> Array:
        of_agent = jax.vmap(self.deviating, (None, None, None, 0))
        return jax.vmap(jax.vmap(of_agent, (None, None, 0, 0)))(states, actions, deviators, trials)


_random_play = jax.jit(OwnPayoffGame.random_play)


def _check_play(
    name: str, actions: np.ndarray, payoffs: np.ndarray, seen: np.ndarray, seen_again: np.ndarray, hides: bool
) -> None:
    for _, profile, agent in np.argwhere(~np.isfinite(payoffs))[:1]:
        raise InputError(
            f"{name}.payoffs gives A{agent + 1} no finite number for the actions {actions[profile].tolist()}. "
            "Guard any division or logarithm, or narrow the range of actions."
        )
    for _, agent, _ in np.argwhere(~np.isclose(seen, seen_again))[:1]:
        raise InputError(f"{name}.redraw changes what A{agent + 1} sees. It should draw only the rest again.")
    look_alike = (seen[:, None] == seen).all(axis=-1)
    pay_alike = np.isclose(payoffs[:, None], payoffs).all(axis=2)
    for *_, agent in np.argwhere(look_alike & ~pay_alike & (not hides))[:1]:
        raise InputError(
            f"{name}.payoffs depends on something that A{agent + 1} cannot see. "
            "Show it in `observe`, or write redraw(state, agent, key), which draws it again."
        )


def _measured_stakes(payoffs: Float[np.ndarray, "state profile agent"]) -> Float[np.ndarray, "agent"]:
    """The most that an agent can earn in a typical state, less any part that it is sure of.

    For one that can only lose, it is how far its best payoff lies above a typical one.
    """
    best, usual, worst = np.median(np.quantile(payoffs, [1, 0.5, 0], axis=1), axis=1)
    stakes = np.where(best > 0, best - np.maximum(worst, 0), best - usual)
    return np.where(stakes > 0, stakes, np.ptp(payoffs, axis=1).mean(axis=0))
