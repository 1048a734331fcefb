format: 2
game: machacek
options: {players: 4}
algorithm: equilibrium
checkpoints: 5
strength_games: 400

equilibrium:
  steps: 4e7
  train_on: {target: 1}
  lead_bonus: 2  # a lost duel then costs two thirds of what a won one gains, as in a race among four
