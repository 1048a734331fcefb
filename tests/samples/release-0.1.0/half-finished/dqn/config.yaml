format: 1
game: jednicka
options:
  players: 2
  target: 10
algorithm: dqn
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
dqn:
  steps: 2048
  envs: 16
  layers:
  - 4
  learning_rate: 0.001
  final_learning_rate: 0.0
  one_hot: 0
  spread: 4.0
  averaging: 0.0
  gamma: 1.0
  max_grad_norm: 0.5
  buffer_size: 128
  learning_starts: 64
  batch_size: 16
  train_freq: 1
  gradient_steps: 1
  target_update_interval: 10000
  exploration_fraction: 0.3
  exploration_final_eps: 0.05
