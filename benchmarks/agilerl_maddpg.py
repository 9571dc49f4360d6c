"""The baseline: AgileRL's MADDPG update alone, for 3 agents, on one thread and with no logger.

Prints updates per second, and the count of parameters.
"""

import sys
import time

import numpy as np
import torch
from agilerl.algorithms import MADDPG
from gymnasium.spaces import Box
from tensordict import TensorDict

AGENTS = ["a_0", "b_0", "c_0"]  # AgileRL would share networks among names with one prefix
FEATURES, BATCH, SECONDS = 12, 256, 8

torch.set_num_threads(1)
width = int(sys.argv[1])
layer = {"hidden_size": [width], "layer_norm": False, "min_mlp_nodes": 8, "max_mlp_nodes": 1024}
learner = MADDPG(
    [Box(-1, 1, (FEATURES,), np.float32)] * 3,
    [Box(-1, 1, (2,), np.float32)] * 3,
    AGENTS,
    net_config={"encoder_config": dict(layer), "head_config": dict(layer), "latent_dim": width, "max_latent_dim": 1024},
    batch_size=BATCH,
)
sizes = {"obs": FEATURES, "action": 2, "reward": 1, "next_obs": FEATURES, "done": 1}
batch = {key: {agent: torch.rand(BATCH, size) * (key != "done") for agent in AGENTS} for key, size in sizes.items()}
for _ in range(10):
    learner.learn(TensorDict(batch, [BATCH]))
start, updates = time.perf_counter(), 0
while time.perf_counter() - start < SECONDS:
    learner.learn(TensorDict(batch, [BATCH]))
    updates += 1
parameters = sum(weights.numel() for nets in (learner.actors, learner.critics) for weights in nets.parameters())
print(updates / (time.perf_counter() - start), parameters)
