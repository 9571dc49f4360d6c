"""A study as a game in this process, in which some agents are the caller's and the rest follow a strategy."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gridbid.equilibrium.outcome import Scorer
from gridbid.errors import InputError, suggest
from gridbid.games.game import Game
from gridbid.market.build.given_bids import in_slots
from gridbid.market.build.hold_out import held_out_periods
from gridbid.market.build.market import build_market
from gridbid.market.observe.observation import chosen_features, market_layout
from gridbid.runs.folder.results import Run
from gridbid.runs.limits import check_observation
from gridbid.scoring.play import Schedule, Strategy
from gridbid.study.study import AnyStudy, Study
from gridbid.workers.jobs import Setting
from gridbid.workers.seeds import frozen_policy, team_game
from gridbid.workers.solver_capacity import scorer_of

Rivals = str | os.PathLike | Run | Mapping[str, float] | Sequence[float]


class Arena:
    """`players` are the caller's agents, or None for all. `rivals` is "truthful", fixed bids, or a run."""

    def __init__(
        self, study: AnyStudy, players: Collection[str] | None, rivals: Rivals = "truthful", rival_seed: int = 0
    ) -> None:
        self.study, self.setting = study, None
        self.features: tuple[str, ...] = ()
        is_run = isinstance(rivals, Run | os.PathLike) or (isinstance(rivals, str) and rivals != "truthful")
        self.trained = (
            (rivals if isinstance(rivals, Run) else Run(Path(str(rivals)).expanduser())).policy(rival_seed)
            if is_run
            else None
        )
        if isinstance(study, Study):
            model = build_market(study)
            self.setting = Setting.of(study, model, held_out_periods(study, model))
            # Most libraries cannot take an empty observation.
            own = chosen_features(study.learner, model.market, model.rules) or ("last_price",)
            theirs = () if self.trained is None else tuple(self.trained["features"].tolist())
            self.features = tuple(dict.fromkeys(theirs + own))
            check_observation(f"{study.source}: the observation", list(self.features), model)
            self.layout, shown = market_layout(model, self.features), market_layout(model, own).inputs
        else:
            self.layout = self.game().layout()
            shown = self.layout.inputs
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
        self.fixed = None
        if self.setting is None and not is_run and not self.is_player.all():
            raise InputError(f"{study.source} is no market, so its other agents need policies. Pass a run as `rivals`.")
        if self.setting is not None and not is_run and not isinstance(rivals, str):
            self.fixed = in_slots(rivals, self.setting.model, "rivals", self.players.values())

    def scorer(self, room: int, training: bool = False) -> Scorer:
        assert self.setting is not None
        return scorer_of(self.setting.parts[0] if training else self.setting, self.features, room)

    def game(self, room: int = 0) -> Game:
        """Without the episodes that the study holds out."""
        if self.setting is None:
            return team_game(getattr(self.study, self.study.kind))
        return self.scorer(room, training=True).game

    def rivals(self, game: Game) -> Strategy:
        if self.trained is not None:
            return Strategy(frozen_policy(self.trained, game, self.layout, self.players))
        bids = np.zeros(self.layout.outputs.shape) if self.fixed is None else self.fixed
        return Strategy(Schedule(bids[None]), truthful=np.bool_(self.fixed is None and self.setting is not None))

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
