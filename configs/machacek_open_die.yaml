format: 2
game: machacek
options: {open_die: true}
algorithm: equilibrium
checkpoints: 10
strength_games: 400

equilibrium:
  steps: 1e8
  train_on: {target: 1}
