"""Severská bába, the Norse Crone, is a race with six rune dice and with stones that help you and hinder your rivals.

On your turn you throw the dice, save some of them for points, and then either bank those points or risk them on
another throw. The first player with a total of at least `target` wins. You attack and duel the next seat, and the
previous seat can interrupt you.

| face | rune | meaning | each die that you save |
|---|---|---|---|
| 1 | FEHU | harvest | scores even alone |
| 2 | NAUTHIZ | change | cannot be saved, but lets you change dice without risk |
| 3 | ALGIZ | defence | gives a defence stone |
| 4 | THURISAZ | attack | gives an attack stone |
| 5 | EHWAZ | duel | lays the duel stone; one duel a turn at most |
| 6 | KAUNAZ | power | takes a stone from the next seat, if it has any: `strip:attack` or `strip:defence` |

## A turn

`throw` six dice, less any that an attack has withheld from you. The dice that you have not saved are *on the table*.
Then, in any order:

- `save:<rune>` sets dice of one rune aside for the rest of the turn, as a *group*. A new group takes two dice, or one
  FEHU, and is worth 1 point. Each further save of that rune adds one die to the group and doubles its points.
- `change` rethrows a NAUTHIZ, and `change:<rune>` one more die from the table with it. Every NAUTHIZ that lands
  allows one change.
- `throw` rethrows all dice on the table, once you have saved from this throw. Dice that you save afterwards start new
  groups, and the points of all groups add up. With `scoring="grouped"` they join the earlier groups instead.
- `stop` banks the points, once you have saved or changed in this throw. Nothing is banked without it.

A throw that leaves you nothing to save or change, before you have done either, is a bust: the turn ends and its points
are lost.

Two patterns of all six dice, saved ones included, count as soon as they land. Six of one rune are the prophecy,
*věštba*, which wins the game; with `prophecy="points"` they are ordinary dice. One of each rune is the *Severská bába*:
all six are saved without their effects, and the turn is worth exactly 10, or `completed_baba` after a save or a change.

## Stones

You start with none and hold at most three of each kind. Each of these actions spends one:

| action | stone | when | effect |
|---|---|---|---|
| `attack:die` | attack | in your turn | withholds a die from the next seat's coming turn, three at most |
| `attack:shield` | attack | in your turn | destroys a defence stone of the next seat |
| `defend` | defence | before your first throw | brings back a withheld die |
| `interrupt`, or else `allow` | attack | the next seat wants to change | no dice move, and one NAUTHIZ is spent |
| `block`, or else `yield` | defence | you are interrupted | the change goes ahead after all |

Each ALGIZ that lands also brings back a withheld die, which is thrown at once and may do the same. The rest come back
when the turn ends. A spent NAUTHIZ starts no change, but `throw` and `change:nauthiz` rethrow it.

## Duels

If you laid the duel stone and have not won, your turn ends with `duel:<name>` against the next seat. The winner's
points are banked at once and can win the game. In a *contest* each throws a die, you first, and adds their `skill`. The
higher sum wins, and a tie is thrown again.

| name | points | play |
|---|---|---|
| `thor` | 2 | A contest if your rival says `accept`, and nothing after `refuse`. |
| `svipal`, `tyr` | 2 | A contest. |
| `loki` | 1 | Your rival secretly pulls away `hand:left` or `hand:right`. Slap the other one to win, or you lose. |
| `skalugasi` | 1 or 2 | A contest. Then one more die makes it 1 point on 1 to 3, and 2 points on 4 to 6. |
| `runes` | 1 | You take turns to throw a die, you first, until a FEHU wins. |
| `valkyrie` | 1 | Each throws a secret die, then tries `guess:<rune>` at the other's, you first. A lone hit wins. |
| `yggdrasil` | `yggdrasil_points` | A contest. With `yggdrasil_wager` the loser drops as many, down to 0. |

Observations leave out your own secret hand or die, and the first guess in the Valkyrie's duel, since neither can help
you choose. The picture of the game and `state.information_state` include them.

## How we read the printed rules

- For six of a kind the leaflet has both an instant win, in its text, and points, in its table. The win is the default.
- The text pays 10 for a bába. The table says "10/6", perhaps 6 for one that was completed: set `completed_baba=6`.
- The leaflet has points add up from throw to throw. We take that to mean that each throw has groups of its own.
- A change carries no risk, so you may stop after one with nothing saved. An interrupted NAUTHIZ is just a die that
  scores nothing, and can leave you bust.
- A bust costs no stones, and a duel that was laid still takes place.
- Stripping can do you no harm, so you cannot decline it.
- The challenger chooses which duel is played. Contests of dice stand in for the physical ones, such as arm wrestling.
  The leaflet's description of Týr's fist stops mid-sentence.
- The leaflet sets the loser of a prophecy a voluntary task. It is not played, and the picture of the game only names it
  by the rune's meaning.

## Perfect play

Between two perfect players of the default game, the first wins 65.3%. This is how they play:

- **When to stop.** With 4 points and three dice left, throw again. With 5 to 8 points and two dice, stop, unless your
  rival is well ahead or has 16 or more.
- **Which runes to save.** THURISAZ is best at the start. KAUNAZ is as good once the rival has stones to strip,
  and FEHU then falls behind. EHWAZ is weak, and is the rune that changes rethrow most often.
- **When to spend a stone.** Keep a lone attack stone, and interrupt about one change in five. Destroy a shield when you
  have more attack than the rival has defence, and withhold dice when you have three and the rival none. Block nine
  interrupts in ten, and mostly strip attack before defence.
- **Which duel.** Most often `runes`, where the challenger throws first and is the favourite.

## Heuristic

Stop as soon as that wins. Buy back withheld dice, and spend attack stones on withholding the rival's. Use every change,
on a die that cannot be saved, or on a spare NAUTHIZ alone when one rune is missing from a bába. Then save all that
scores. Throw again with four dice or more, with three if the turn has at most 9 points, and with two if it has at most
2. Also throw again when a rival is within 2 of the target, and one more point for each die would win.

Interrupt when that busts the player or you have stones to spare. Block when you would otherwise bust, or hold three
defence stones. Strip attack stones first. Pick or accept a contest when you have more skill than your rival, or equal
skill and 2 points would win. Otherwise pick the duel of runes, which favours the first to throw. Choose hands and
guesses at random.
"""

from ...contract import Rules
from .descriptions import DESCRIPTIONS, label
from .duels import SECRETS
from .heuristic import DRAWS, heuristic
from .news import announce
from .scene import describe
from .state import ACTIONS, Options, State
from .turn import act, land, legal, start
from .view import View, observe, restore

RULES = Rules(
    name="severska_baba",
    title="Severská bába",
    english="Norse Crone",
    manual=__doc__,
    race=True,
    options=Options,
    state=State,
    view=View,
    actions=ACTIONS,
    action_descriptions=DESCRIPTIONS,
    unseen=("challenger_secret", "challenged_secret", "guessed"),
    start=start,
    legal=legal,
    act=act,
    land=land,
    observe=observe,
    restore=restore,
    describe=describe,
    announce=announce,
    label=label,
    secrets=SECRETS,
    heuristic=heuristic,
    heuristic_draws=DRAWS,
)
