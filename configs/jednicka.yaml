# Jednička by MaskablePPO against the heuristic. jednicka_lookahead.yaml does better.
format: 1
game: jednicka
algorithm: maskable_ppo

ppo:
  steps: 1e7
  envs: 2048
  n_steps: 8  # many small updates learn faster than a few large ones
  batch_size: 2048
  n_epochs: 1
  layers: [64, 32]
  spread: 8
  learning_rate: 6e-3
  gae_lambda: 0.6
  ent_coef: 0.1
  final_ent_coef: 0.02
  averaging: 0.05
