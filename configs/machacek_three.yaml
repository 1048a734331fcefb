format: 2
game: machacek
options: {players: 3}
algorithm: equilibrium
checkpoints: 5
strength_games: 400

equilibrium:
  steps: 4e7
  train_on: {target: 1}
  lead_bonus: 20  # a lone duel's return does not tell its loser from a bystander
