"""In a worker: each agent's policy by itself, with what the whole policy does for a spread of observations."""

import jax
import numpy as np

from gridbid.games.game import Layout
from gridbid.learning.policies.policy import from_arrays
from gridbid.learning.policies.transplant import of_agent, transplanted
from gridbid.workers.jobs import ExportSample

TRIED = 512


def by_agent(stored: dict[str, np.ndarray]) -> list[ExportSample]:
    used, rng = stored["inputs"] != "", np.random.default_rng(0)
    dice = rng.uniform(-1.2, 1.2, (TRIED, *used.shape))
    if stored["kind"] == "table":
        observations, ranges = (
            dice * stored["band_width"] * stored["actions"].shape[1],
            np.ptp(stored["actions"], axis=1),
        )
    else:
        observations, ranges = stored["centre"] + stored["width"] * dice, stored["high"] - stored["low"]
    observations = (observations * used).astype(np.float32)
    actions = np.asarray(
        jax.jit(lambda policy, batch: jax.vmap(policy)(batch))(from_arrays(stored), observations.astype(float))
    )
    found = []
    for agent, (seen, chosen) in enumerate(zip(used, stored["outputs"] != "", strict=True)):
        own = of_agent(stored, agent)
        layout = Layout(
            own["agents"],
            own["inputs"][:, seen],
            own["input_units"][seen],
            own["outputs"][:, chosen],
            own["output_units"][:, chosen],
        )
        found.append(
            ExportSample(
                transplanted(own, layout),
                observations[:, agent, seen],
                actions[:, agent, chosen],
                ranges[agent, chosen],
            )
        )
    return found
