"""Studies that several test files train, so that they share compiled programs."""

# Changes to bertrand. Random, remembering and rescaling, so that all parts of a checkpoint matter.
SMALL_DDPG = {
    "market.periods": 4,
    "market.demand.0.load": {"mean": 150, "noise": 20},
    "learner.algorithm": "ddpg",
    "learner.episodes": 200,
    "learner.observation": ["load", "last_price", "last_dispatch"],
    "learner.discount": 0.9,
    "learner.hidden": [8, 8],
    "learner.batch_size": 16,
    "learner.updates_per_episode": 2,
    "learner.buffer_size": 400,
    "learner.standardise_every": 150,
    "learner.forget_on_shift": 0.01,
}
