format: 2
game: machacek
options: {target: 1}
algorithm: equilibrium
greedy: false
self_play: {latest: 1}

equilibrium:
  steps: 1e8
  checkpoints: 10
  self_play: {}

# Best responses to each other cycle, so a slowly falling entropy bonus damps them, and the saved weights are an average.
ppo:
  steps: 5e6
  envs: 4096
  n_steps: 4
  layers: [128, 64]
  spread: 2
  normalize_advantage: false  # so that the bonus is in units of the return
  ent_coef: 0.4  # at 0.12 it may learn to doubt everything, and never try believing again
  final_ent_coef: 0.025  # at 0.015 the cycling comes back
  averaging: 0.2
