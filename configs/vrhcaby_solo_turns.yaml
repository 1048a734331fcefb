format: 1
game: vrhcaby
options: {players: 1}
algorithm: turn_values
checkpoints: 5
strength_games: 100

turn_values:
  steps: 2.5e6
  layers: [128, 64]
  buffer_size: 4096
  exploration: 0.03
  final_exploration: 0.01
