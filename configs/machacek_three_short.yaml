format: 2
game: machacek
options: {players: 3, target: 3}
algorithm: equilibrium
checkpoints: 4
strength_games: 400

equilibrium:
  steps: 4e8
  n_steps: 32768
  exploration: 0.2
  final_exploration: 0.1
  distil: false  # the policy differs at every total, and a network copies it too roughly
