"""What a learner may know of a game."""

import abc
from collections.abc import Callable
from typing import Any, ClassVar, Literal, NamedTuple

import equinox as eqx
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray


class Spaces(NamedTuple):
    """Actions and observations, in their own units. An agent with fewer slots than others has the rest masked."""

    action_low: Float[Array, "agent slot"]
    action_high: Float[Array, "agent slot"]
    action_mask: Bool[Array, "agent slot"]
    observation_low: Float[Array, "agent feature"]  # usual values, for scaling; an observation may lie outside
    observation_high: Float[Array, "agent feature"]

    @classmethod
    def alike(cls, agents: int, action: tuple[Any, Any], observation: tuple[Any, Any] = ((), ())) -> "Spaces":
        """The same lowest and highest values for every agent: numbers, or lists with one for each slot or feature."""
        ends: list[Any] = [
            np.tile(end, (agents, 1)).astype(float)
            for pair in (action, observation)
            for end in np.broadcast_arrays(*pair)
        ]
        mask: Any = np.ones(ends[0].shape, bool)
        return cls(ends[0], ends[1], mask, ends[2], ends[3])


class Layout(NamedTuple):
    """Names, as arrays of text. An empty name marks a place that the agent does not use."""

    agents: np.ndarray
    inputs: np.ndarray  # [agent, feature]
    input_units: np.ndarray  # [feature]
    outputs: np.ndarray  # [agent, slot]
    output_units: np.ndarray  # [agent, slot]

    def may_be_gone(self, label: str) -> bool:
        """Whether a stored policy may take this input for 0 if the game no longer has it."""
        return False

    def advice(self, changed: Literal["agents", "outputs", "output units"]) -> str:
        """What to tell a user whose stored policy does not fit."""
        return f"Keep the {changed} that it was trained with."

    @classmethod
    def numbered(cls, spaces: Spaces) -> "Layout":
        mask, features = np.asarray(spaces.action_mask), spaces.observation_low.shape[1]
        agents, inputs, outputs = (
            np.array([f"{stem}{number + 1}" for number in range(count)], str)
            for stem, count in (("A", len(mask)), ("observation", features), ("action", mask.shape[1]))
        )
        return cls(
            agents,
            np.tile(inputs, (len(mask), 1)),
            np.full(features, ""),
            np.where(mask, outputs, ""),
            np.full(mask.shape, ""),
        )


class Step(NamedTuple):
    state: Any
    rewards: Float[Array, "agent"]  # NaN if the game could not work them out
    terminated: Bool[Array, ""]  # nothing follows, so there is no next value
    truncated: Bool[Array, ""]  # time is up, but the next state has a value


class Game(eqx.Module):
    """An immutable value with pure methods. Chance is drawn into the state before anyone acts."""

    spaces: eqx.AbstractVar[Spaces]
    periods: eqx.AbstractVar[int]  # steps in an episode
    shares_rewards: ClassVar[bool] = False  # whether all agents always get the same reward
    ends_early: ClassVar[bool] = True  # whether an episode can end before `periods`
    relabels: ClassVar[bool] = False  # whether hindsight can move its goal
    knows_payoffs: ClassVar[bool] = False  # whether it can say what other actions would have earned

    @abc.abstractmethod
    def reset(self, key: PRNGKeyArray) -> Any:
        """The first state of an episode."""

    @abc.abstractmethod
    def observe(self, state: Any) -> Float[Array, "agent feature"]:
        """What each agent sees."""

    @abc.abstractmethod
    def step(self, state: Any, actions: Float[Array, "agent slot"], key: PRNGKeyArray) -> Step:
        """Play one period."""

    def restart(self, state: Any, key: PRNGKeyArray) -> Any:
        """The first state of the episode that follows `state`."""
        return self.reset(key)

    def reward_bounds(self) -> tuple[float, float] | None:
        """Of one step, if known. Value targets are then kept within the possible returns."""
        return None

    def explored_knots(self) -> Float[Array, "agent slot knot"] | None:
        """Like `action_knots`, over the part of the range that a learner can find its way in by trial and error."""
        return None

    def action_knots(self) -> Float[Array, "agent slot knot"] | None:
        """Where some actions need finer steps than others: rising actions that learners take as evenly spaced."""
        return None

    def layout(self) -> Layout:
        """What the agents, their observations and their actions are called."""
        return Layout.numbered(self.spaces)

    def measures(self, state: Any) -> dict[str, Array]:
        """Numbers, or one for each agent, whose means over evaluation steps go into the log and the outcome."""
        return {}

    def at_goal(self, state: Any) -> Bool[Array, ""] | None:
        """None if the game has no goal."""
        return None

    def usual_learner(self) -> dict[str, Any]:
        """The learner's settings where the game is passed to `train` as it is."""
        rates = {"discount": 0.95, "actor_rate": 1e-3, "final_noise": 0.1}
        return {"algorithm": "maddpg", "buffer_size": 100_000, "hindsight": 0.8 * self.relabels, **rates}


class GoalGame(Game):
    """A game with a goal that could have been another, so that a failure can be replayed as a success."""

    relabels: ClassVar[bool] = True

    @abc.abstractmethod
    def at_goal(self, state: Any) -> Bool[Array, ""]: ...

    @abc.abstractmethod
    def rewards(self, state: Any) -> Float[Array, "agent"]:
        """For the step that led to this state."""

    @abc.abstractmethod
    def relabel(self, state: Any, later: Any, chance: Float[Array, "agent"]) -> Any:
        """The state with its goal moved to what `later` achieved. `chance` is uniform, for choices such as an order."""


class WhatIfGame(Game):
    """A game that can say what other actions would have earned."""

    hides_payoffs: eqx.AbstractVar[bool]  # whether payoffs depend on draws that an agent cannot see
    varies: eqx.AbstractVar[bool]  # whether its states differ in anything but their history
    size: eqx.AbstractVar[int]  # how many numbers go into one payoff; a large game gets smaller batches
    suggestions: eqx.AbstractVar[int]  # how many whole actions end each observation, for a policy to choose among

    @abc.abstractmethod
    def sample(self, key: PRNGKeyArray, count: int, policy: Callable[[Array], Array]) -> Any:
        """A batch of states from anywhere in an episode, as agents that follow `policy` would meet them."""

    def suggestions_suffice(self) -> bool:
        """Whether some equilibrium is made of suggested actions alone."""
        return False

    def sample_size(self, wanted: int) -> int:
        """The nearest count that `sample` can give."""
        return wanted

    def prospects(self, states: Any, actions: Array, trials: Float[Array, "state agent trial slot"]) -> Array | float:
        """What each trial adds to the agent's later payoffs, for states as `sample` gives them."""
        return 0.0

    @abc.abstractmethod
    def payoffs(self, state: Any, actions: Float[Array, "agent slot"]) -> Float[Array, "agent"]:
        """The rewards of one period."""

    @abc.abstractmethod
    def resting(self, state: Any) -> Float[Array, "agent slot"]:
        """What an agent does when nothing nearby earns it more or less."""

    @abc.abstractmethod
    def stakes(self, state: Any) -> Float[Array, "agent"]:
        """The size of what an agent handles, beside which a gain is large or small even if it earns nothing."""

    @abc.abstractmethod
    def cliffs(self, state: Any, actions: Float[Array, "agent slot"]) -> Float[Array, "agent 2 slot"]:
        """For each slot, the nearest actions below and above at which its payoff may drop; infinite if none."""

    @abc.abstractmethod
    def what_if(
        self,
        states: Any,
        actions: Float[Array, "state agent slot"],
        deviators: Int[Array, "state deviator"],
        trials: Float[Array, "state deviator trial slot"],
    ) -> Float[Array, "state deviator trial"]:
        """Each deviator's payoff from each trial, while the others keep to `actions`."""
