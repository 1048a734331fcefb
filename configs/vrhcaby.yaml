format: 2
game: vrhcaby
algorithm: turn_values
reward: lead  # for PPO, which at first never wins
checkpoints: 10
strength_games: 600

turn_values:
  steps: 3e6
  layers: [128, 64]
  buffer_size: 8192
  exploration: 0.03
  final_exploration: 0.01
  checkpoints: 5
  strength_games: 200
  reward: outcome

lookahead:
  steps: 5e6
  n_steps: 16
  batch_size: 256
  layers: [128, 64]
  ramps: 6
  hands: 2
  lead_bonus: 0.05  # a win comes too late to teach what each figure needs
  exploration: 0.05
  final_exploration: 0.01
  whim: 0.05
  final_whim: 0.01

ppo:
  steps: 1.9e7
  gamma: 0.98  # undiscounted, a lost game is -1 whatever its points
  layers: [128, 128]
  learning_rate: 2e-3
  gae_lambda: 0.7
  one_hot: 8
