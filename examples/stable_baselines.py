"""An outside learner as one firm of five-units, and what it could still gain. Needs stable-baselines3."""

import numpy as np
from gymnasium.wrappers import RescaleAction
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import gridbid

FIRM = "G3"
market = gridbid.gym_env("five-units", firm=FIRM)
low, high = market.action_space.low, market.action_space.high
scaled = VecNormalize(DummyVecEnv([lambda: RescaleAction(market, np.float32(-1), np.float32(1))]), gamma=0)
model = PPO("MlpPolicy", scaled, gamma=0, seed=0, policy_kwargs={"log_std_init": -1.5}).learn(50_000)


def bid(observation):
    action, _ = model.predict(scaled.normalize_obs(observation), deterministic=True)
    return low + (action + 1) / 2 * (high - low)


for name, policy in ("PPO", bid), ("True cost", lambda observation: 1.0):
    outcome = gridbid.nash_gap("five-units", {FIRM: policy})
    print(f"{name}: {FIRM} earns {outcome['profits'][FIRM]:.0f} an hour, and could gain {outcome['gains'][FIRM]:.0f}.")
