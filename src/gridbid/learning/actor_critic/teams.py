"""Who shares what: how agents form teams, and the networks of a team."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from gridbid.games.game import Spaces
from gridbid.learning.actor_critic.update import Team, Trained
from gridbid.learning.policies.networks import Network, new_critic, new_network, new_symmetric_critic


@dataclass(frozen=True)
class Teams:
    agents: int
    critic: str  # own (teams of one), per_agent, team or symmetric
    actors: str  # separate, trunk or shared
    twins: int
    hidden: tuple[int, ...]
    critic_hidden: tuple[int, ...]
    graph: bool = False

    @property
    def count(self) -> int:
        return self.agents if self.critic == "own" else 1

    @property
    def members(self) -> int:
        return self.agents // self.count

    @property
    def critic_count(self) -> int:
        return self.twins * (self.agents if self.critic in ("own", "per_agent") else 1)

    def split(self, by_agent: Any, axis: int = 0) -> Any:
        """The agent axis of every leaf becomes [team, member]."""
        grouped = self.count, self.members
        return jax.tree.map(lambda leaf: leaf.reshape(*leaf.shape[:axis], *grouped, *leaf.shape[axis + 1 :]), by_agent)

    def new(self, rng: np.random.Generator, spaces: Spaces, *, with_slow: bool) -> Team:
        """All teams, stacked."""
        features, slots, teams = spaces.observation_low.shape[1], spaces.action_mask.shape[1], (self.count,)
        widths, each = (features, *self.hidden, slots), (*teams, self.members)
        shared = {"separate": 0, "trunk": len(self.hidden), "shared": len(widths) - 1}[self.actors]
        shared = len(widths) - 1 if self.critic == "own" else shared
        actors = new_network(rng, teams, widths[: shared + 1], self.graph) + new_network(rng, each, widths[shared:])

        def critic() -> Any:
            if self.critic == "symmetric":
                return new_symmetric_critic(rng, teams, features, slots, self.critic_hidden)
            copies = each if self.critic == "per_agent" else teams
            return new_critic(
                rng, copies, self.members * features, self.members * slots, self.critic_hidden, self.graph
            )

        critics = tuple(critic() for _ in range(self.twins))
        return Team(*(Trained.new(weights, teams, with_slow=with_slow) for weights in (actors, critics)))

    def actors_by_agent(self, stacked: Team) -> Network:
        weights = stacked.actors.weights
        return weights if self.critic == "own" else jax.tree.map(lambda leaf: leaf[0], weights)
