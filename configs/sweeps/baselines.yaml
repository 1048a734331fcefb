# The benchmark's baselines. `make baselines` runs and scores them.
# In each task there are two model-free algorithms, and one that uses the rules. All train by self-play alone.
# selfplay_ppo has its defaults in every task, and the others have the hyperparameters of the task's shipped config.
format: 2
seeds: [0, 1, 2]
set:
  gap: true
  checkpoints: 5
  strength_games: 100
  self_play: {latest: 1, snapshots: 0}
  selfplay_ppo: null  # clears a config's section
vary:
  algorithm: [selfplay_ppo, maskable_ppo, lookahead]
  decisions: [1e6, 1e7]

games:
  - jednadvacet
  - jednicka
  - mezi_kozy
  - {game: deset_tisic, set: {gap_games: 400}, vary: &turns {algorithm: [selfplay_ppo, maskable_ppo, turn_values]}}
  - {game: deset_tisic_choose, set: {gap_games: 400}, vary: *turns}
  - {game: vrhcaby_solo_19, set: {gap_games: 50, strength_games: 20}, vary: *turns}
  - {game: machacek, set: {reward: outcome}, vary: {algorithm: [selfplay_ppo]}}
  - {game: machacek, vary: {algorithm: [maskable_ppo, equilibrium]}}
  - {game: machacek_duel, vary: &bluffing {algorithm: [selfplay_ppo, maskable_ppo, equilibrium]}}
  - {game: severska_baba, set: {gap_games: 50}}

  # These two are not in protocol 2.
  - {game: machacek_three_short, vary: *bluffing}
  - {game: jednicka_three, set: {gap: false}}  # an exact gap takes up to a minute, so only the last agent is scored
