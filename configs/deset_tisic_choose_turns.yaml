format: 1
game: deset_tisic
options: {keep: choose}
algorithm: turn_values
checkpoints: 5
strength_games: 200

turn_values:
  steps: 2e6
  n_steps: 4
