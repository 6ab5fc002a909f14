"""How methods share one thread."""

from dataclasses import dataclass

from exactca.construct.goal import Goal, Method


@dataclass(eq=False)
class Player:
    method: Method
    share: int = 1
    delay: int = 0  # the work that the others get first, at the start and after each better array


def in_turns(goal: Goal, players: list[Player]) -> Method:
    """Gives each turn to the method that is owed the most, until none has more to try."""
    best, used = goal.best, {player: player.delay for player in players}
    while used:
        if goal.best is not best:
            best, used = goal.best, {player: player.delay for player in used}
        player = min(used, key=used.__getitem__)
        if (outcome := next(player.method, None)) is None:
            del used[player]
            continue
        if isinstance(outcome, int):
            used[player] += outcome // player.share
        yield outcome
