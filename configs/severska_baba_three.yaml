format: 2
game: severska_baba
options: {players: 3}
algorithm: lookahead
checkpoints: 5
strength_games: 500

lookahead:
  steps: 3e6
  n_steps: 16
  layers: [128, 64]
  hands: 4
  ramps: 8
  final_exploration: 0.02
