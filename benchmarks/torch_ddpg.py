"""The baseline: the five-units-ddpg recipe in eager PyTorch, one seed on one thread. Needs only torch and NumPy.

Replay is preallocated tensors and the market is a few NumPy calls, so little time goes anywhere but into PyTorch.
It neither evaluates nor measures a gap.
"""

import argparse
import copy

import numpy as np
import torch
from torch import nn

CAPACITY = np.array([200.0, 150, 150, 100, 100])
COSTS = np.array([[18, 20.5, 22.5, 24, 26], [0.01, 0.01, 0.01, 0.02, 0.02]])
FEATURES, BATCH, BUFFER, PERIODS, UPDATES = 8, 64, 200_000, 24, 4


class Critic(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.encode = nn.Linear(FEATURES, width)
        self.head = nn.Sequential(nn.Linear(width + 1, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observation, action):
        return self.head(torch.cat([self.encode(observation).relu(), action], -1))


class Agent:
    def __init__(self, width):
        layers = [nn.Linear(FEATURES, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()]
        self.actor, self.critic = nn.Sequential(*layers, nn.Linear(width, 1), nn.Tanh()), Critic(width)
        self.slow_actor, self.slow_critic = copy.deepcopy(self.actor), copy.deepcopy(self.critic)
        self.actor_adam = torch.optim.Adam(self.actor.parameters(), 1e-4)
        self.critic_adam = torch.optim.Adam(self.critic.parameters(), 3e-4)

    def update(self, rows):
        observation, action, reward, following = rows.split([FEATURES, 1, 1, FEATURES], dim=1)
        with torch.no_grad():
            target = reward + 0.99 * self.slow_critic(following, self.slow_actor(following))
        descend(self.critic, self.critic_adam, (self.critic(observation, action) - target).square().mean())
        descend(self.actor, self.actor_adam, -self.critic(observation, self.actor(observation)).mean())
        with torch.no_grad():
            for slow, fast in (self.slow_actor, self.actor), (self.slow_critic, self.critic):
                for old, new in zip(slow.parameters(), fast.parameters(), strict=True):
                    old.lerp_(new, 0.005)


def descend(network, adam, loss):
    adam.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    adam.step()


def clear(offers, load):
    order = np.argsort(offers)
    dispatch = np.empty(5)
    dispatch[order] = np.clip(load - np.cumsum(CAPACITY[order]) + CAPACITY[order], 0, CAPACITY[order])
    return (offers[dispatch > 0].max() if load <= CAPACITY.sum() else 3000.0), dispatch


def observe(rng, costs, hour, last):
    load, angle = 480 + 170 * np.cos((hour - 16) * np.pi / 12) + rng.normal(0, 15), hour * np.pi / 12
    shared = np.tile([last[1] / 50, load / 700, last[2], np.sin(angle), np.cos(angle)], (5, 1))
    return load, torch.tensor(np.c_[(costs / COSTS).T, last[0] / CAPACITY, shared], dtype=torch.float32)


def train(width, episodes):
    rng, agents = np.random.default_rng(0), [Agent(width) for _ in range(5)]
    replay, stored, last = torch.zeros(5, BUFFER, 2 * FEATURES + 2), 0, (CAPACITY / 2, 25.0, 1.0)
    for episode in range(episodes):
        costs, noise = (
            COSTS * rng.uniform(0.9, 1.1, COSTS.shape),
            np.interp(episode / episodes, [0.1, 0.6], [0.4, 0.04]),
        )
        load, seen = observe(rng, costs, 0, last)
        for hour in range(PERIODS):
            with torch.no_grad():
                actions = np.array([agent.actor(own).item() for agent, own in zip(agents, seen, strict=True)])
            actions = np.clip(actions + rng.normal(0, noise, 5), -1, 1)
            price, dispatch = clear((1 + actions / 2) * (costs[0] + costs[1] * CAPACITY), load)
            rewards, last = (
                (price - costs[0] - costs[1] * dispatch) * dispatch / 1000,
                (dispatch, price, 1 + actions.mean() / 2),
            )
            load, following = observe(rng, costs, hour + 1, last)
            replay[:, stored % BUFFER] = torch.cat([seen, torch.tensor(np.c_[actions, rewards]).float(), following], 1)
            seen, stored = following, stored + 1
        for agent, own in zip(agents, replay, strict=True):
            for _ in range(UPDATES * (stored >= BATCH)):
                agent.update(own[torch.randint(min(stored, BUFFER), (BATCH,))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("width", type=int)
    parser.add_argument("episodes", type=int)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
