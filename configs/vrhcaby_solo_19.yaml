format: 2
game: vrhcaby
options: {players: 1, rounds: 19}
algorithm: turn_values
checkpoints: 5
strength_games: 100

turn_values:
  steps: 5e6
  layers: [128, 64]
  buffer_size: 4096
  exploration: 0.03
  final_exploration: 0.01

ppo:
  steps: 1e7
  layers: [128, 128]
  learning_rate: 2e-3
  gae_lambda: 0.7
  one_hot: 8
