# The shipped agent for one duel of Macháček.
format: 1
game: machacek
options: {target: 1}
algorithm: equilibrium
checkpoints: 10

equilibrium:
  steps: 1e8
