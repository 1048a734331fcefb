# The public names. Type checkers read this file, and so does __init__.py, to import each name when first used.

from ._environments import (
    aec_env as aec_env,
    jax_env as jax_env,
    make_batch as make_batch,
    open_spiel_game as open_spiel_game,
    parallel_env as parallel_env,
    sb3_env as sb3_env,
)
from ._registration import register_game as register_game
from .agents.agent import Agent as Agent
from .agents.learned.imported import network_agent as network_agent
from .agents.lookup import make_agent as make_agent
from .agents.mixture import mixture as mixture
from .agents.saving import save_agent as save_agent
from .agents.solving.analysis import equilibrium as equilibrium, solve as solve
from .agents.solving.equilibrium import Equilibrium as Equilibrium
from .agents.solving.ground_truth.mdp import MDP as MDP
from .agents.solving.ground_truth.values import PolicyValues as PolicyValues
from .agents.solving.solution import Solution as Solution
from .agents.states import States as States
from .envs.adapters.dict_mask import DictMask as DictMask
from .envs.catalog import list_games as list_games
from .envs.contract import (
    GameState as GameState,
    Rules as Rules,
    Secrets as Secrets,
    leaders as leaders,
    pass_turn as pass_turn,
    seat_after as seat_after,
    win as win,
)
from .envs.dice import HANDS as HANDS, tabulate as tabulate
from .envs.engine.threads import set_threads as set_threads
from .envs.features import Seats as Seats, feature as feature
from .envs.game import Game as Game, make_game as make_game
from .envs.jit import rule as rule
from .envs.options import GameOptions as GameOptions, option as option
from .envs.records import Ints as Ints
from .envs.scene import (
    HIDDEN as HIDDEN,
    ONLOOKER as ONLOOKER,
    DiceRow as DiceRow,
    Panel as Panel,
    Scene as Scene,
    Symbol as Symbol,
)
from .envs.state import State as State
from .envs.support.errors import Refusal as Refusal
from .evaluation.baselines import baselines as baselines
from .evaluation.check import check_game as check_game
from .evaluation.compare import compare as compare
from .evaluation.decisions import DecisionRows as DecisionRows, decisions as decisions
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.exact import (
    best_response as best_response,
    exact_returns as exact_returns,
    exploitability as exploitability,
)
from .evaluation.gap import gap as gap
from .evaluation.ground_truth import mdp as mdp, policy_values as policy_values
from .evaluation.results.comparison import Comparison as Comparison
from .evaluation.results.exploit import Exploit as Exploit
from .evaluation.results.records import Result as Result
from .evaluation.results.suite import Suite as Suite
from .evaluation.results.tournament import Tournament as Tournament
from .evaluation.sampled import sampled_returns as sampled_returns
from .evaluation.suite import suite as suite
from .evaluation.tournament import tournament as tournament
from .training.exploit import exploit as exploit
from .training.own_algorithm import register_algorithm as register_algorithm
from .training.run import Run as Run
from .training.train import train as train

__version__: str
