description: The thirty-bus market under Liang et al.'s recipe for DDPG
extends: thirty-bus
market:
  periods: 1              # an episode is one round; last prices carry over
reference_bids: {G1: 21.388, G2: 23.807, G3: 34.317, G4: 27.235, G5: [0, 36.594], G6: 24.848}
learner:
  algorithm: ddpg
  observation: [last_prices]
  episodes: 10000
  learn_from: 0.1
  learn_until: 0.9
  updates_per_episode: 1
  hidden: [128, 64]
  batch_size: 100
  buffer_size: 1000
  discount: 0
  actor_rate: 1.0e-3
  critic_rate: 1.0e-3
  final_rate: 1
  soft_update: 0.01
  saturation_penalty: 0
  reward_scale: 1000
  # On the tanh scale, which is 2 wide, the noise falls from 1 to 0.05, by 0.9993 in each round of learning.
  noise: 0.5
  final_noise: 0.025
  noise_hold: 0.1
  noise_decay: 0.4278
  noise_shape: geometric
