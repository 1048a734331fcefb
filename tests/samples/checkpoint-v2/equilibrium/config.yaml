format: 1
game: jednicka
options:
  players: 2
  target: 6
algorithm: equilibrium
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
equilibrium:
  steps: 2048
  train_on: {}
  exploration: 0.5
  final_exploration: 0.25
  opponent_share: 0.0
  lead_bonus: 0.0
  n_steps: 256
  batch_size: 16
  layers:
  - 4
  learning_rate: 0.01
  final_learning_rate: 0.0
