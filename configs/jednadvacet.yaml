format: 2
game: jednadvacet
algorithm: lookahead
checkpoints: 10

lookahead:
  steps: 1e6

ppo:
  steps: 1.8e6
  n_steps: 16
  one_hot: 32
