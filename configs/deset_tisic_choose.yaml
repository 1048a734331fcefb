format: 2
game: deset_tisic
options: {keep: choose}
algorithm: turn_values
checkpoints: 10
strength_games: 1000

turn_values:
  steps: 2e6
  n_steps: 4
  checkpoints: 5
  strength_games: 200

lookahead:
  steps: 3e6
  hands: 8

ppo:
  steps: 3.5e6
  spread: 8
  gae_lambda: 0.95  # at 0.7 it never learns to bank
  ent_coef: 0.05
  one_hot: 8
  averaging: 0.05
