format: 1
game: severska_baba
algorithm: turn_values
checkpoints: 5
strength_games: 50

turn_values:
  steps: 1e6
  envs: 256
  n_steps: 16  # an update discards what the search has found
  buffer_size: 4096
  batch_size: 128
  gradient_steps: 48
  learning_rate: 2e-3
  exploration: 0.03
  final_exploration: 0.01
