description: The three-bus market under Liang et al.'s recipe for DDPG
extends: three-bus
market:
  periods: 1              # an episode is one round; last prices carry over
reference_bids: {G1: 20.29, G2: 22.98}
learner:
  algorithm: ddpg
  observation: [last_prices]
  episodes: 10000
  learn_from: 0.1
  learn_until: 0.9
  updates_per_episode: 1
  hidden: [64, 64]
  batch_size: 100
  buffer_size: 1000
  discount: 0
  actor_rate: 1.0e-3
  critic_rate: 1.0e-3
  final_rate: 1
  soft_update: 0.01
  saturation_penalty: 0
  reward_scale: 1000
  # On the tanh scale, which is 2 wide, the noise falls from 1 to 0.03, by 0.999 in each round of learning.
  noise: 0.5
  final_noise: 0.015
  noise_hold: 0.1
  noise_decay: 0.3505
  noise_shape: geometric
