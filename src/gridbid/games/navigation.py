"""Cooperative navigation: N agents must cover N targets, one each (Xu and Yang)."""

from typing import ClassVar, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from gridbid.games.chance import uniform
from gridbid.games.game import GoalGame, Layout, Spaces, Step
from gridbid.study.navigation import REACH, Navigation

SPEED = 0.1  # the most in a step, on each axis
CIRCLE = 0.5  # the radius on which fixed targets lie
CANDIDATES = 16  # spots drawn for each target; the first that is clear of the others is taken


class Field(NamedTuple):
    positions: Float[Array, "agent 2"]
    targets: Float[Array, "target 2"]


class NavigationGame(GoalGame):
    shares_rewards: ClassVar[bool] = True
    ends_early: ClassVar[bool] = False

    spaces: Spaces
    settings: Navigation = eqx.field(static=True)
    periods: int = eqx.field(static=True)

    def __init__(self, settings: Navigation) -> None:
        agents = settings.agents
        speed, span = np.full((agents, 2), SPEED), np.ones((agents, 4 * agents))
        self.spaces, self.settings = Spaces(-speed, speed, np.ones((agents, 2), bool), -span, span), settings
        self.periods = settings.steps

    def reward_bounds(self) -> tuple[float, float]:
        agents = self.settings.agents
        return {"group_goal": (0, 1), "individual_sum": (0, agents), "distance": (-(8**0.5), 0)}[self.settings.reward]

    def layout(self) -> Layout:
        numbered, agents = Layout.numbered(self.spaces), self.settings.agents
        order = "nearest" if self.settings.view == "sorted" else "listed"
        others = [
            f"{order}_{kind}{k + 1}"
            for kind, count in (("target", agents), ("teammate", agents - 1))
            for k in range(count)
        ]
        inputs = [f"{thing}.{axis}" for thing in ("position", *others) for axis in "xy"]
        outputs = np.tile(["move.x", "move.y"], (agents, 1))
        return Layout(
            numbered.agents,
            np.tile(inputs, (agents, 1)),
            np.full(len(inputs), "distance"),
            outputs,
            np.full(outputs.shape, "distance"),
        )

    def reset(self, key: PRNGKeyArray) -> Field:
        agents = self.settings.agents
        spots = 2 * uniform(key, (agents, 1 + CANDIDATES, 2)) - 1
        if self.settings.targets == "fixed":
            angles = 2 * np.pi * np.arange(agents) / agents
            return Field(spots[:, 0], jnp.array(CIRCLE * np.c_[np.cos(angles), np.sin(angles)]))

        def place(index: Array, targets: Array) -> Array:
            room = _distances(spots[index, 1:], targets).min(axis=1)
            return targets.at[index].set(spots[index, 1 + jnp.minimum(room, 2 * REACH + 1e-9).argmax()])

        return Field(spots[:, 0], lax.fori_loop(0, agents, place, jnp.full((agents, 2), 9.0)))

    def observe(self, state: Field) -> Float[Array, "agent feature"]:
        """Own position, then the offsets to the targets and to the teammates."""
        positions, agents = state.positions, len(state.positions)
        offsets = [state.targets[None] - positions[:, None], positions[None] - positions[:, None]]
        if self.settings.view == "sorted":
            # An agent is nearest to itself.
            offsets = [_nearest_first(offsets[0]), _nearest_first(offsets[1])[:, 1:]]
        else:
            others = np.array([np.delete(np.arange(agents), agent) for agent in range(agents)])
            offsets[1] = positions[others] - positions[:, None]
        return jnp.concatenate([positions, *(offset.reshape(agents, -1) for offset in offsets)], axis=1)

    def step(self, state: Field, actions: Float[Array, "agent 2"], key: PRNGKeyArray) -> Step:
        moved = state._replace(positions=jnp.clip(state.positions + jnp.clip(actions, -SPEED, SPEED), -1, 1))
        return Step(moved, self.rewards(moved), jnp.array(False), jnp.array(False))

    def at_goal(self, state: Field) -> Bool[Array, ""]:
        """Every target has exactly one agent, and every agent exactly one target."""
        covers = _covers(state)
        return (covers.sum(axis=0) == 1).all() & (covers.sum(axis=1) == 1).all()

    def rewards(self, state: Field) -> Float[Array, "agent"]:
        if self.settings.reward == "group_goal":
            reward = self.at_goal(state)
        elif self.settings.reward == "individual_sum":
            reward = (_covers(state).sum(axis=0) == 1).sum()
        else:
            reward = -_distances(state.positions, state.targets).min(axis=0).mean()
        return jnp.full(len(state.positions), reward, state.positions.dtype)

    def relabel(self, state: Field, later: Field, chance: Float[Array, "agent"]) -> Field:
        # A sorted view cannot tell one order of targets from another.
        return state._replace(
            targets=later.positions if self.settings.view == "sorted" else later.positions[_ranks(chance)]
        )

    def measures(self, state: Field) -> dict[str, Array]:
        return {"coverage": _covers(state).any(axis=1)}


def _distances(points: Float[Array, "point 2"], others: Float[Array, "other 2"]) -> Float[Array, "point other"]:
    return jnp.sqrt(jnp.square(points[:, None] - others[None]).sum(axis=-1))


def _covers(state: Field) -> Bool[Array, "agent target"]:
    return _distances(state.positions, state.targets) <= REACH


def _ranks(values: Float[Array, "*batch item"]) -> Array:
    """By counting, which for a few items is many times faster than XLA's sort. Equal values keep their order."""
    one, other = values[..., :, None], values[..., None, :]
    return jnp.where(np.tri(values.shape[-1], k=-1, dtype=bool), other <= one, other < one).sum(
        axis=-1, dtype=jnp.int32
    )


def _nearest_first(offsets: Float[Array, "agent item 2"]) -> Float[Array, "agent item 2"]:
    ranks, places = _ranks(jnp.square(offsets).sum(axis=-1)), np.arange(offsets.shape[1], dtype=np.int32)
    return jnp.where((ranks[:, None] == places[:, None])[..., None], offsets[:, None], 0).sum(axis=2)
