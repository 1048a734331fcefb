"""The `selfplay_ppo` section of a config."""

import math
from typing import Self

from ....agents.learned.encoders import MAX_ONE_HOT, MAX_RAMPS, MAX_SPREAD
from ....envs.game import Game
from ....envs.support.errors import Refusal
from ...settings import MAX_ENVS, MAX_RUN_STEPS, Layers, LearnerSettings, setting

MAX_ROLLOUT_FEATURES = 2**25
_MAX_BATCH_SIZE = 2**16


class SelfPlayPPOSettings(LearnerSettings):
    steps: int = setting(10_000_000, "Decisions of all seats in the whole run.", 1000, MAX_RUN_STEPS)
    envs: int | None = setting(None, "Games played side by side. By default more in a longer run.", 1, MAX_ENVS)  # type: ignore[assignment]
    layers: Layers = setting((64, 32), "Widths of the hidden ReLU layers, of the actor and of the critic.")
    learning_rate: float = setting(0.006, "The critic's, at the start.", 0, 1)
    actor_pace: float = setting(1.0, "The actor's learning rate, as a multiple of the critic's.", 0, 100)
    n_steps: int = setting(8, "Steps of each game between updates.", 1, 1024)
    batch_size: int | None = setting(None, "Steps in a minibatch. By default twice `envs`.", 1, _MAX_BATCH_SIZE)
    n_epochs: int = setting(1, "Passes over each rollout.", 1, 100)
    clip_range: float = setting(0.2, "How far an update may move a probability ratio.", 1e-6, 10)
    gae_lambda: float = setting(0.7, "At the start. Low values trust the critic, which cancels the dice's luck.", 0, 1)
    final_gae_lambda: float = setting(0.3, "At the end. It falls linearly.", 0, 1)
    normalize_advantage: bool = setting(True, "Count advantages in their standard deviation.")
    ent_coef: float = setting(0.2, "Entropy bonus at the start, in the unit of the advantages.", 0, 100)
    final_ent_coef: float = setting(0.02, "The same at the end. Unless one is 0, it falls geometrically.", 0, 100)
    magnet: float | None = setting(None, "Weight of the KL divergence from the actor's recent average.", 0, 100)
    barrier: float = setting(0.2, "Weight of the log barrier, as a multiple of the entropy bonus.", 0, 100)
    ramps: int | None = setting(None, "Each feature but a flag is also fed as up to this many ramps.", 0, MAX_RAMPS)
    one_hot: int = setting(0, "Features with at most this many values are also fed as flags.", 0, MAX_ONE_HOT)
    spread: float = setting(4.0, "Features other than flags are centred and multiplied by this.", 0.01, MAX_SPREAD)

    def completed(self, game: Game) -> Self:
        layout = game.model.layout
        envs = self.envs or 2 ** min(max(round(math.log2(self.steps / 10_000)), 8), 12)  # so that long games end often
        defaults = {
            "envs": envs,
            "batch_size": min(2 * envs, _MAX_BATCH_SIZE),
            "magnet": 0.8 if game.rules.secrets else 0.0,
            "ramps": 20 * bool((layout.high - layout.low > 1).mean() > 0.2),  # among many flags they only add noise
        }
        return self.model_copy(update={key: value for key, value in defaults.items() if getattr(self, key) is None})

    def check(self, game: Game) -> None:
        most = MAX_ROLLOUT_FEATURES // (len(game.observation_names) + len(game.action_names))
        if (self.envs or 0) * self.n_steps > most:
            raise Refusal(f"envs × n_steps may be at most {most:,} in this game, to fit in memory.")
