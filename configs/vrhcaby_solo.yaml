format: 2
game: vrhcaby
options: {players: 1}
algorithm: turn_values
checkpoints: 10
strength_games: 400

turn_values:
  steps: 2.5e6
  layers: [128, 64]
  buffer_size: 4096
  exploration: 0.03
  final_exploration: 0.01
  checkpoints: 5
  strength_games: 100

lookahead:
  steps: 5e6
  n_steps: 16
  batch_size: 256
  layers: [128, 64]
  hands: 2
  td_lambda: 0.85
  exploration: 0.05
  final_exploration: 0.01
  whim: 1
  final_whim: 0.2

ppo:
  steps: 1.7e7
  layers: [128, 128]
  learning_rate: 2e-3
  gae_lambda: 0.7
  one_hot: 8
