# The shipped agent for Macháček. Winning the duel at hand is best at every total, so it learns one duel.
format: 1
game: machacek
algorithm: equilibrium
checkpoints: 10
strength_games: 400

equilibrium:
  steps: 1e8
  train_on: {target: 1}
