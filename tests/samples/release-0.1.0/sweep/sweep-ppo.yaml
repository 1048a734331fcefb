games: [deset_tisic.yaml, dvojice_a_trojice.yaml, jednadvacet.yaml, jednicka.yaml,
  machacek.yaml, mary.yaml, mezi_kozy.yaml, modre_oci.yaml, nasobek.yaml, severska_baba.yaml,
  suda_nebo_licha.yaml, veska.yaml, vrhcaby.yaml, zlate_stoleti.yaml]
vary:
  algorithm: [ppo]
