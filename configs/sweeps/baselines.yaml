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
  algorithm: [selfplay_ppo, maskable_ppo]
  decisions: [1e6, 1e7]

games:
  # Model-free. The last two tasks are not in protocol 2.
  - jednadvacet
  - jednicka
  - mezi_kozy
  - &deset_tisic {game: deset_tisic, set: {gap_games: 400}}
  - &choose {game: deset_tisic_choose, set: {gap_games: 400}}
  - &vrhcaby {game: vrhcaby_solo_19, set: {gap_games: 50, strength_games: 20}}
  - {game: machacek, set: {reward: outcome}, vary: {algorithm: [selfplay_ppo]}}
  - {game: machacek, vary: {algorithm: [maskable_ppo]}}
  - machacek_duel
  - &baba {game: severska_baba, set: {gap_games: 50}}
  - machacek_three_short
  - &three {game: jednicka_three, set: {gap: false}}  # an exact gap takes up to a minute, so only the last is measured

  # With the rules.
  - {game: jednadvacet, vary: &lookahead {algorithm: [lookahead]}}
  - {game: jednicka, vary: *lookahead}
  - {game: mezi_kozy, vary: *lookahead}
  - {<<: *baba, vary: *lookahead}
  - {<<: *three, vary: *lookahead}
  - {<<: *deset_tisic, vary: &turn_values {algorithm: [turn_values]}}
  - {<<: *choose, vary: *turn_values}
  - {<<: *vrhcaby, vary: *turn_values}

  - {game: machacek, vary: &equilibrium {algorithm: [equilibrium]}}
  - {game: machacek_duel, vary: *equilibrium}
  - {game: machacek_three_short, vary: *equilibrium}
