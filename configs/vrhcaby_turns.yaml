format: 1
game: vrhcaby
algorithm: turn_values
checkpoints: 5
strength_games: 200

turn_values:
  steps: 3e6
  layers: [128, 64]
  buffer_size: 8192
  exploration: 0.03
  final_exploration: 0.01
