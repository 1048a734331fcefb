# Jednička by our own PPO, which knows the game only by playing it. `make demo` runs it for longer.
format: 1
game: jednicka
algorithm: selfplay_ppo
checkpoints: 5

selfplay_ppo:
  steps: 8e6
  spread: 16  # whether stopping wins turns on a single point
