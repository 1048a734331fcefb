format: 1
game: deset_tisic
options:
  players: 2
  target: 500
  minimum: 350
  strikes: 3
  ending: last_round
  keep: all
algorithm: turn_values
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
turn_values:
  steps: 1024
  envs: 16
  layers:
  - 4
  learning_rate: 0.001
  final_learning_rate: 0.0
  n_steps: 2
  buffer_size: 16
  batch_size: 8
  gradient_steps: 4
  exploration: 0.05
  final_exploration: 0.02
