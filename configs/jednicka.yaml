format: 2
game: jednicka
algorithm: lookahead

lookahead:
  steps: 3e6
  checkpoints: 10

ppo:
  steps: 1e7
  envs: 2048
  n_steps: 8  # many small updates learn faster than a few large ones
  batch_size: 2048
  n_epochs: 1
  layers: [64, 32]
  spread: 8
  learning_rate: 6e-3
  gae_lambda: 0.6
  ent_coef: 0.1
  final_ent_coef: 0.02
  averaging: 0.05

selfplay_ppo:
  steps: 8e6
  spread: 16  # whether stopping wins turns on a single point
  # In so small a game plain PPO is as good as the defaults, and faster.
  envs: 2048
  batch_size: 2048
  learning_rate: 0.015
  actor_pace: 0.6
  gae_lambda: 0.9
  final_gae_lambda: 0.75
  normalize_advantage: false
  ent_coef: 0.02
  final_ent_coef: 0.0005
  barrier: 0
  ramps: 0
  checkpoints: 5
