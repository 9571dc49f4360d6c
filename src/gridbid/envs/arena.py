"""A study as a game in this process, in which some agents are the caller's and the rest follow a strategy."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gridbid.errors import InputError, suggest
from gridbid.games.game import Game
from gridbid.problems import problem
from gridbid.problems.kinds import problem_of
from gridbid.runs.folder.results import Run
from gridbid.study.study import AnyStudy
from gridbid.workers.seeds import frozen_policy

Rivals = str | os.PathLike | Run | Mapping[str, float] | Sequence[float]


class Arena:
    """`players` are the caller's agents, or None for all. `rivals` is "truthful", fixed bids, or a run."""

    def __init__(
        self, study: AnyStudy, players: Collection[str] | None, rivals: Rivals = "truthful", rival_seed: int = 0
    ) -> None:
        self.problem = problem_of(study)
        is_run = isinstance(rivals, Run | os.PathLike) or (isinstance(rivals, str) and rivals != "truthful")
        self.trained = (
            (rivals if isinstance(rivals, Run) else Run(Path(str(rivals)).expanduser())).policy(rival_seed)
            if is_run
            else None
        )
        # Most libraries cannot take an empty observation.
        own = self.problem.features_for(study.learner, at_least_one=True)
        theirs = () if self.trained is None else tuple(self.trained["features"].tolist())
        self.features = tuple(dict.fromkeys(theirs + own))
        self.problem.check_features(f"{study.source}: the observation", self.features)
        self.layout, shown = self.problem.layout(self.features), self.problem.layout(own).inputs
        agents = self.layout.agents.tolist()
        if not agents:
            raise InputError(f"{study.source}: no generator is strategic, so there is no agent. Use `gridbid clear`.")
        for name in players or ():
            if name not in agents:
                raise InputError(f"{study.source} has no agent '{name}'. {suggest(name, agents)}")
        self.players = {name: row for row, name in enumerate(agents) if players is None or name in players}
        self.is_player = np.isin(agents, list(self.players))
        self.columns = {
            name: np.array([self.layout.inputs[row].tolist().index(label) for label in shown[row] if label], int)
            for name, row in self.players.items()
        }
        self.slots = {name: np.flatnonzero(self.layout.outputs[row] != "") for name, row in self.players.items()}
        self._untrained = None if is_run else self.problem.without_policy(rivals, self.players.values())

    def rivals(self, game: Game) -> problem.Rivals | None:
        if self.trained is None:
            return self._untrained
        return self.problem.following(frozen_policy(self.trained, game, self.layout, self.players))

    def observation_names(self, agent: str) -> list[str]:
        return self.layout.inputs[self.players[agent], self.columns[agent]].tolist()

    def action_names(self, agent: str) -> list[str]:
        return self.layout.outputs[self.players[agent], self.slots[agent]].tolist()

    def seen_by(self, agent: str, observations: np.ndarray) -> np.ndarray:
        return observations[self.players[agent], self.columns[agent]].astype(np.float32)

    def placed(self, actions: Mapping[str, Any]) -> np.ndarray:
        """The players' actions as [agent, slot]."""
        placed = np.zeros(self.layout.outputs.shape)
        if not isinstance(actions, Mapping) or actions.keys() - self.slots.keys():
            raise InputError(
                f"Actions should be a dictionary with the keys {list(self.slots)[:20]}, not {actions!r:.80}."
            )
        for agent, slots in self.slots.items():
            try:
                placed[self.players[agent], slots] = np.asarray(actions[agent], float).reshape(len(slots))
            except (KeyError, ValueError, TypeError):
                raise InputError(
                    f"{agent} needs one number for each of {self.action_names(agent)}, not {actions.get(agent)!r:.80}."
                ) from None
        if not np.isfinite(placed).all():
            raise InputError(
                f"{self.layout.agents[~np.isfinite(placed).all(axis=1)][0]} chose an action that is not finite."
            )
        return placed
