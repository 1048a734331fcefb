format: 2
game: severska_baba
algorithm: turn_values
self_play: {latest: 0.25, snapshots: 0.25, pool_size: 2}  # for PPO; lookahead always plays itself
checkpoints: 10
strength_games: 2000

turn_values:
  steps: 1e6
  envs: 256
  n_steps: 16  # an update discards what the search has found
  buffer_size: 4096
  batch_size: 128
  gradient_steps: 48
  learning_rate: 2e-3
  exploration: 0.03
  final_exploration: 0.01
  checkpoints: 5
  strength_games: 50
  self_play: {}

lookahead:
  steps: 1e7
  n_steps: 16
  layers: [128, 64]
  hands: 4
  ramps: 8
  final_exploration: 0.02

ppo:
  steps: 9e6
  layers: [128, 64]
  gae_lambda: 0.8
  one_hot: 8
  averaging: 0.05

selfplay_ppo:
  # Only two small minigames call for mixing, and each doubtful move of a long game costs a little.
  magnet: 0
  barrier: 0
  final_ent_coef: 0.005
