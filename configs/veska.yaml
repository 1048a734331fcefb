format: 1
game: veska
options: {rerolls: 2}  # without them there is nothing to learn
algorithm: lookahead
greedy: false  # for PPO, which would put off spending its tokens for ever
checkpoints: 10

lookahead:
  steps: 1e6

ppo:
  steps: 1.5e6
  layers: [64, 32]
  one_hot: 8
  learning_rate: 6e-3
  # When a token is spent hardly matters. A critic's bias, or noise scaled up, would settle that on never.
  gae_lambda: 0.9
  normalize_advantage: false
  ent_coef: 0.05
  final_ent_coef: 0.003
  averaging: 0.1
