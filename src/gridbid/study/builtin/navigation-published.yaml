description: Cooperative navigation by Xu and Yang's method, with a team critic and prioritized replay
# The method is the paper's. It gives no dynamics or hyperparameters, so all figures but 4, 30 and 30000 are ours.
navigation:
  agents: 4
  steps: 30
  reward: group_goal      # or individual_sum, distance
  targets: random         # or fixed
  view: fixed
learner:
  algorithm: maddpg
  critic: team
  actors: trunk           # shared lower layers under each agent's own head
  replay: prioritized     # or uniform
  hindsight: 0
  episodes: 30000
  updates_per_episode: 1
  hidden: [64, 64]
  critic_hidden: [128, 128]
  batch_size: 256
  buffer_size: 122880     # 4,096 episodes
  discount: 0.95
  actor_rate: 1.0e-3
  critic_rate: 1.0e-3
  final_rate: 1
  soft_update: 0.01
  saturation_penalty: 1.0e-3
  reward_scale: 1
  noise: 0.15
  final_noise: 0.15
  learn_from: 0
