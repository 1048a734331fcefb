format: 1
game: jednicka
options:
  players: 2
  target: 10
algorithm: ppo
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
ppo:
  steps: 2048
  envs: 16
  layers:
  - 4
  learning_rate: 0.006
  final_learning_rate: 0.0
  one_hot: 0
  spread: 8.0
  averaging: 0.05
  gamma: 1.0
  max_grad_norm: 0.5
  n_steps: 8
  gae_lambda: 0.6
  ent_coef: 0.1
  final_ent_coef: 0.02
  vf_coef: 0.5
  normalize_advantage: true
  batch_size: 64
  n_epochs: 1
  clip_range: 0.2
