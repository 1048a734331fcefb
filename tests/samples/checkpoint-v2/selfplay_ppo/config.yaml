format: 1
game: jednicka
options:
  players: 2
  target: 10
algorithm: selfplay_ppo
seed: 0
opponent: heuristic
self_play:
  latest: 0.0
  snapshots: 0.0
  pool_size: 8
greedy: true
reward: outcome
max_steps: 10000
checkpoints: 2
strength_games: 10
threads: 1
selfplay_ppo:
  steps: 2048
  envs: 16
  layers:
  - 4
  learning_rate: 0.015
  final_learning_rate: 0.0
  actor_pace: 0.6
  n_steps: 8
  batch_size: 64
  n_epochs: 1
  clip_range: 0.2
  gae_lambda: 0.9
  final_gae_lambda: 0.75
  ent_coef: 0.02
  final_ent_coef: 0.0005
  one_hot: 0
  spread: 4.0
