description: Cooperative navigation with hindsight goals and symmetric networks, which solve larger teams
extends: navigation-published
navigation:
  agents: 4
  view: sorted            # targets and teammates, nearest first
learner:
  critic: symmetric
  actors: shared
  hindsight: 0.8          # the share of samples whose targets move to where the team later was
  critic_hidden: [64, 64]
  final_rate: 0.02
  actor_rate: 2.0e-3
  critic_rate: 2.0e-3
  soft_update: 0.03
