"""The optimisers by name. Each becomes the engine `<name>-select`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from knnlab.optimisers.binary_gwo import binary_gwo
from knnlab.optimisers.binary_pso import binary_pso
from knnlab.optimisers.forward import forward
from knnlab.optimisers.genetic import genetic
from knnlab.optimisers.problem import Problem
from knnlab.optimisers.random_search import random_search
from knnlab.optimisers.weights_gwo import weights_gwo
from knnlab.optimisers.whale import whale
from knnlab.options.keys import engine_keys
from knnlab.options.option import Configurable, Option, choice
from knnlab.options.values import number, whole, word_or

_MEANINGS = {
    ("form", "fresh"): "fresh, which measures each step from the wolf",
    ("form", "sigmoid"): "sigmoid, which takes the published steps",
    ("transfer", "none"): "none, so that a position above 0.5 keeps a feature",
    ("mutation", "auto"): "1 / features",
}


@dataclass(frozen=True, eq=False)
class Optimiser(Configurable):
    name: str
    function: Callable[..., object]  # of a problem, and of each of its options by name
    title: str
    own_code: Any = None  # the user's function, if `function` runs one
    transfer: str = "none"  # what `transfer: auto` stands for

    @property
    def resolved(self) -> dict[str, Any]:
        """Its settings, with the transfer function that it uses in place of `auto`."""
        if self.settings.get("transfer") != "auto":
            return self.settings
        is_published = self.settings.get("form") == "sigmoid"
        return self.settings | {"transfer": "s2" if is_published else self.transfer}

    def in_words(self) -> str:
        """Its settings, for the methods paragraph."""
        words = {key: list(x) if isinstance(x, tuple) else x for key, x in self.resolved.items()}
        meanings = (f"{key}: {_MEANINGS.get((key, str(x)), x)}" for key, x in words.items())
        return ", ".join(meanings)

    def __call__(self, problem: Problem) -> None:
        self.function(problem, **self.resolved)


_ALL = [
    Optimiser(
        "gwo",
        binary_gwo,
        "binary GWO, adapted from Emary and others (2016)",
        transfer="v2",
        options={"form": choice("fresh", "sigmoid"), **engine_keys("transfer", "a_range")},
    ),
    Optimiser(
        "pso",
        binary_pso,
        "binary PSO (Kennedy and Eberhart, 1997)",
        transfer="s2",
        options={
            "inertia": Option(number(0, 10), 1.0),
            "c1": Option(number(0, 100), 2.0),
            "c2": Option(number(0, 100), 2.0),
            "v_max": Option(number(0, 100), 6.0),
            **engine_keys("transfer"),
        },
    ),
    Optimiser(
        "ga",
        genetic,
        "a genetic algorithm with uniform crossover and bit flips",
        options={
            "crossover": Option(number(0, 1), 0.9),
            "mutation": Option(word_or(["auto"], number(0, 1)), "auto"),
            "tournament": Option(whole(1, 100), 2),
            "elite": Option(whole(0, 100), 1),
        },
    ),
    Optimiser(
        "woa",
        whale,
        "the whale optimisation algorithm (Mirjalili and Lewis, 2016), changed to draw A and "
        "C for each coordinate",
        options={
            **engine_keys("a_range"),
            "spiral": Option(number(0, 10), 1.0),
            **engine_keys("transfer"),
        },
    ),
    Optimiser(
        "forward",
        forward,
        "sequential forward selection (Whitney, 1971)",
        options={"patience": Option(word_or(["none"], whole(1, 10_000)), "none")},
    ),
    Optimiser("random", random_search, "random search over subsets of all sizes"),
]
OPTIMISERS = {optimiser.name: optimiser for optimiser in _ALL}
WEIGHTS_GWO = Optimiser("weights", weights_gwo, "GWO", options=engine_keys("a_range"))
