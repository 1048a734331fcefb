format: 2
game: deset_tisic
algorithm: turn_values
checkpoints: 10
strength_games: 1000

turn_values:
  steps: 1.5e6
  checkpoints: 5
  strength_games: 400

lookahead:
  steps: 3e6
  hands: 8

ppo:
  steps: 6e6
  spread: 8
  gae_lambda: 0.7
  one_hot: 8
  averaging: 0.05
