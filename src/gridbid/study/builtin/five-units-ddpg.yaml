description: The five units with private costs, under the published recipe for independent DDPG
extends: five-units
market:
  ties: random
  priority_share: 0       # a stabiliser: 0.1 would run a tenth of each unit whatever it bids
  # Costs are drawn anew each episode, within 10% of those in five-units.
  generators:
    G1: {cost_linear: {uniform: [16.2, 19.8]}, cost_quadratic: {uniform: [0.009, 0.011]}}
    G2: {cost_linear: {uniform: [18.45, 22.55]}, cost_quadratic: {uniform: [0.009, 0.011]}}
    G3: {cost_linear: {uniform: [20.25, 24.75]}, cost_quadratic: {uniform: [0.009, 0.011]}}
    G4: {cost_linear: {uniform: [21.6, 26.4]}, cost_quadratic: {uniform: [0.018, 0.022]}}
    G5: {cost_linear: {uniform: [23.4, 28.6]}, cost_quadratic: {uniform: [0.018, 0.022]}}
learner:
  algorithm: ddpg
  observation: [own_cost, last_dispatch, last_price, load, last_mean_bid, time_of_day]
  standardise_every: 10000
  episodes: 8000
  updates_per_episode: 4  # the recipe does not say how many
  hidden: [256, 256]
  batch_size: 64
  buffer_size: 200000
  discount: 0.99
  actor_rate: 1.0e-4
  critic_rate: 3.0e-4
  final_rate: 1
  soft_update: 0.005
  gradient_clip: 1
  saturation_penalty: 0
  reward_scale: 1000      # the recipe does not give its scale
  noise: 0.2
  final_noise: 0.02
  noise_hold: 0.1
  noise_decay: 0.5
  noise_shape: linear
  learn_from: 0
  forget_on_shift: null   # a stabiliser: 0.1 would drop the older half of the buffer when bids move by 0.1
