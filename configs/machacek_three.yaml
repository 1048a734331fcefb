format: 1
game: machacek
options: {players: 3}
algorithm: equilibrium
checkpoints: 5
strength_games: 400

equilibrium:
  steps: 3e7
  train_on: {target: 1}
  opponent_share: 0.9  # among more than two, an equilibrium guarantees nothing
  lead_bonus: 20  # a lone duel's return does not tell its loser from a bystander
