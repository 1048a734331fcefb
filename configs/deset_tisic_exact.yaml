format: 2
game: deset_tisic
options: {ending: exact}
algorithm: turn_values
checkpoints: 5
strength_games: 200

turn_values:
  steps: 3e6
