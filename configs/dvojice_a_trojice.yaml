format: 2
game: dvojice_a_trojice
options: {rerolls: 2}  # without them there is nothing to learn
algorithm: lookahead
checkpoints: 10

lookahead:
  steps: 1e6

ppo:
  steps: 1.5e6
  layers: [64, 32]
  one_hot: 8
  spread: 8
  learning_rate: 6e-3
  gae_lambda: 0.3
  ent_coef: 0.05
  averaging: 0.1
