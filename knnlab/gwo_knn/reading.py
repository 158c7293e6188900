"""The switches of GWO-KNN and its named readings."""

from dataclasses import dataclass

_SHARED_DRAWS = ("iteration", "hunt", "query", "repeat", "schedule")

SWITCHES = {
    "coefficient": ("centred", "positive"),
    "difference": ("absolute", "signed"),
    "manhattan": ("absolute", "signed"),
    "draw": (*_SHARED_DRAWS, "wolf"),
    "draw_r2": ("same", *_SHARED_DRAWS),
    "reset": ("hunt", "query"),
    "prey": ("stays", "moves"),
    "leaders": ("so-far", "now"),
    "vote": ("nearest-row", "own-label"),
}


@dataclass(frozen=True)
class Reading:
    """One value for each switch; docs/method.md says what each means."""

    coefficient: str = "centred"
    difference: str = "absolute"
    manhattan: str = "absolute"
    draw: str = "iteration"
    draw_r2: str = "same"
    reset: str = "hunt"
    prey: str = "stays"
    leaders: str = "so-far"
    vote: str = "nearest-row"

    def rows_needed(self, k: int) -> int:
        """The smallest pack that has three leaders in each of k hunts."""
        return k + 2 if self.vote == "nearest-row" else 3


_PAPER = {
    "coefficient": "positive",
    "difference": "signed",
    "manhattan": "signed",
    "leaders": "now",
    "vote": "own-label",
}
READINGS = {
    "gwo-knn": Reading(),
    "gwo-knn-printed": Reading(**_PAPER, reset="query"),
    "gwo-knn-reconstructed": Reading(**_PAPER, prey="moves"),
    "gwo-knn-fixed-c": Reading(**_PAPER, prey="moves", draw_r2="repeat"),
}
