"""Vrhcáby is a score game with six dice: fill a sheet of 19 figures, and save throws for the hard ones. A *figure* is a
combination of dice, like a category in Yahtzee.

Every turn puts three more throws into your stock, and what you do not use stays there for later turns. Begin the turn
with `throw`, which throws all six dice, or `pass`. With dice on the table you may:

- `rethrow:<positions>`, as long as your stock lasts. Positions count from 1 to 6 along the ascending hand, so
  `rethrow:126` picks up the two lowest dice and the highest. Among equal dice name the leftmost. Dice that you kept
  earlier may be picked up too.
- `score:<figure>`, if the hand shows a figure that you have not scored yet. That ends the turn.
- `pass`, which ends the turn with nothing. No figure is ever crossed out.

A throw or a rethrow, of however many dice, takes one from the stock.

| figure | needs | example | points |
|---|---|---|---|
| `ones` to `sixes` | three or more of that face | 2 5 6 6 6 6 | those dice: 24 |
| `poker` | four of a kind, and no more | 1 3 3 3 3 4 | those four: 12 |
| `straight` | every face | 1 2 3 4 5 6 | the whole hand, from here down: 21 |
| `small` | nothing above 3 | 1 2 2 2 3 3 | 13 |
| `large` | nothing below 4 | 4 4 5 5 5 6 | 29 |
| `even` | only even dice | 2 2 2 4 6 6 | 22 |
| `odd` | only odd dice | 1 1 3 5 5 5 | 20 |
| `four_two` | four of one face and two of another | 2 2 4 4 4 4 | 20 |
| `five_one` | five of one face and one of another | 3 3 3 3 3 5 | 20 |
| `pairs` | two each of three faces | 2 2 3 3 6 6 | 22 |
| `triples` | three each of two faces | 4 4 4 5 5 5 | 27 |
| `pyramid` | one low, two middle and three high dice | 2 4 4 6 6 6 | 28 |
| `vrhcab` | three low, two middle and one high die | 1 1 1 3 3 6 | 15 |
| `general` | six of a kind | 5 5 5 5 5 5 | 30 |

Once somebody's sheet is full, the round is played out and the highest total wins. The option `figures` shortens the
sheet; their order and any repeats make no difference.

## How we read the printed rules

- The leaflet sets no limit on rounds. Ours is `rounds`, because a game in which everyone passes would never end, and
  solo play needs a time limit. The totals then count as they stand. Two good players need about 24 rounds.
- Playing alone is our addition: the aim is then the highest total. It pays to pass, and so save throws, until only as
  many rounds are left as figures, which makes `rounds=19` the more telling solo benchmark.

## Heuristic

Score whenever the hand shows an open figure, and of several the rarest. Otherwise go for the one open figure that
promises the most points within three more throws, and keep the dice that suit it, until the stock runs out.

While more rounds are left than open figures, and no sheet is full, pass to save throws. With rivals, save until the
stock gives a 75% chance of making the easiest open figure. Alone, save until it holds ten throws for each open figure.
"""

from ...contract import Rules
from . import rules
from .heuristic import heuristic
from .tables import ACTIONS, DESCRIPTIONS

RULES = Rules(
    name="vrhcaby",
    title="Vrhcáby",
    english="Figures",
    manual=__doc__,
    race=False,
    options=rules.Options,
    state=rules.State,
    view=rules.View,
    actions=ACTIONS,
    action_descriptions=DESCRIPTIONS,
    start=rules.start,
    legal=rules.legal,
    act=rules.act,
    land=rules.land,
    observe=rules.observe,
    restore=rules.restore,
    describe=rules.describe,
    label=rules.label,
    heuristic=heuristic,
)
