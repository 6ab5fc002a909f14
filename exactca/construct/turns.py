"""How methods share one thread."""

from dataclasses import dataclass

from exactca.construct.goal import Method
from exactca.model.array import Array


@dataclass(eq=False)
class Player:
    method: Method
    share: float = 1
    delay: int = 0  # the work that the others get first, at the start and after each better array
    work: float = 0  # since the last better array, divided by the share


class Turns:
    """Gives each turn to the method that is owed the most."""

    def __init__(self, *players: Player) -> None:
        self.players = list(players)  # those that have more to try
        self.found: Array | None = None  # kept until it is verified, which a clock may cut short
        self._best: Array | None = None

    def take(self, best: Array | None) -> None:
        if best is not self._best:
            self._best = best
            for player in self.players:
                player.work = 0
        player = min(self.players, key=lambda player: player.delay + player.work)
        outcome = next(player.method, None)
        if outcome is None:
            self.players.remove(player)
        elif isinstance(outcome, Array):
            self.found = outcome
        else:
            player.work += outcome / player.share
