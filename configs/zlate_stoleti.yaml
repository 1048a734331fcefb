format: 2
game: zlate_stoleti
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
  normalize_advantage: false  # or a young critic's errors may teach it always to reroll, and never to try otherwise
  ent_coef: 0.1
  final_ent_coef: 0.002
  averaging: 0.1
