# The keys of 0.1, which count in a sweep's folder names even at their defaults. Never edit this.
format:
game:
options:
  deset_tisic: [players, target, minimum, strikes, ending, keep]
  dvojice_a_trojice: [players, rerolls, rounds]
  jednadvacet: [players, target, max_dice, overshoot, accumulate]
  jednicka: [players, target]
  machacek: [players, target, starter, open_die, reverse_every]
  mary: [players, rerolls]
  mezi_kozy: [players, target, allow_negative]
  modre_oci: [players, rerolls, rounds]
  nasobek: [players, rerolls, rounds]
  severska_baba: [players, target, scoring, prophecy, completed_baba, minigames, yggdrasil_points, yggdrasil_wager,
    skill]
  suda_nebo_licha: [players, rerolls, rounds, parity]
  veska: [players, rerolls, parts]
  vrhcaby: [players, rounds, figures]
  zlate_stoleti: [players, rerolls, target, doubles]
algorithm:
seed:
opponent:
self_play: [latest, snapshots, pool_size]
greedy:
reward:
max_steps:
checkpoints:
strength_games:
threads:
ppo: [steps, envs, layers, learning_rate, final_learning_rate, one_hot, spread, averaging, gamma, max_grad_norm,
  n_steps, gae_lambda, ent_coef, final_ent_coef, vf_coef, normalize_advantage, batch_size, n_epochs, clip_range]
a2c: [steps, envs, layers, learning_rate, final_learning_rate, one_hot, spread, averaging, gamma, max_grad_norm,
  n_steps, gae_lambda, ent_coef, final_ent_coef, vf_coef, normalize_advantage]
dqn: [steps, envs, layers, learning_rate, final_learning_rate, one_hot, spread, averaging, gamma, max_grad_norm,
  buffer_size, learning_starts, batch_size, train_freq, gradient_steps, target_update_interval, exploration_fraction,
  exploration_final_eps]
lookahead: [steps, envs, layers, learning_rate, final_learning_rate, n_steps, batch_size, n_epochs, ramps, hands,
  td_lambda, lead_bonus, exploration, final_exploration, whim, final_whim]
