"""The PettingZoo and Gymnasium interfaces."""

from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from gridbid.envs.arena import Arena
from gridbid.envs.stepper import Stepper


class ParallelGame(pettingzoo.ParallelEnv):
    metadata = {"name": "gridbid_v0", "render_modes": []}
    render_mode = None

    def __init__(self, arena: Arena) -> None:
        self._stepper, self._rng = Stepper(arena), np.random.default_rng()
        self.possible_agents = list(arena.players)
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = self._stepper.observation_spaces, self._stepper.action_spaces
        self.observation_names = {agent: arena.observation_names(agent) for agent in arena.players}
        self.action_names = {agent: arena.action_names(agent) for agent in arena.players}

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        return self._stepper.reset(self._rng, forget=seed is not None), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        observations, rewards, terminated, truncated = self._stepper.step(actions)
        agents, self.agents = self.agents, [] if terminated or truncated else self.agents
        return (
            observations,
            rewards,
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            {agent: {} for agent in agents},
        )


class OneAgentGame(gymnasium.Env):
    metadata = {"render_modes": []}

    def __init__(self, arena: Arena) -> None:
        self._stepper, (self.agent,) = Stepper(arena), arena.players
        self.observation_space = self._stepper.observation_spaces[self.agent]
        self.action_space = self._stepper.action_spaces[self.agent]
        self.observation_names, self.action_names = arena.observation_names(self.agent), arena.action_names(self.agent)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self._stepper.reset(self.np_random, forget=seed is not None)[self.agent], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        observations, rewards, terminated, truncated = self._stepper.step({self.agent: action})
        return observations[self.agent], rewards[self.agent], terminated, truncated, {}
