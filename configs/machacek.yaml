format: 2
game: machacek
algorithm: equilibrium
greedy: false
reward: lead  # pays each duel at once
self_play: {latest: 1}
checkpoints: 10
strength_games: 1000

equilibrium:
  steps: 1e8
  train_on: {target: 1}  # winning the duel at hand is best at every total
  strength_games: 400
  reward: outcome
  self_play: {}

# As in machacek_duel.yaml. A duel is worth about a tenth of the return, and so the entropy bonus is smaller.
ppo:
  steps: 7e6
  envs: 2048
  n_steps: 8
  layers: [128, 64]
  spread: 2
  normalize_advantage: false
  ent_coef: 0.06
  final_ent_coef: 0.004
  averaging: 0.2
