format: 2
game: mezi_kozy
algorithm: lookahead
checkpoints: 10

lookahead:
  steps: 2e6

ppo:
  steps: 3.5e6
  n_steps: 16
  one_hot: 32
