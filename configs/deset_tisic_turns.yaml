format: 1
game: deset_tisic
algorithm: turn_values
checkpoints: 5
strength_games: 400

turn_values:
  steps: 1.5e6
