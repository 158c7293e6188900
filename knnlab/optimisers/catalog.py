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


@dataclass(frozen=True, eq=False)
class Optimiser(Configurable):
    name: str
    function: Callable[..., object]  # of a problem, and of each of its options by name
    title: str
    own_code: Any = None  # the user's function, if `function` runs one

    def __call__(self, problem: Problem) -> None:
        self.function(problem, **self.settings)


_ALL = [
    Optimiser(
        "gwo",
        binary_gwo,
        "binary GWO, adapted from Emary and others (2016)",
        options={"form": choice("fresh", "sigmoid"), **engine_keys("transfer", "a_range")},
    ),
    Optimiser(
        "pso",
        binary_pso,
        "binary PSO (Kennedy and Eberhart, 1997)",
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
        "the whale optimisation algorithm (Mirjalili and Lewis, 2016)",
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
    Optimiser("random", random_search, "random search"),
]
OPTIMISERS = {optimiser.name: optimiser for optimiser in _ALL}
WEIGHTS_GWO = Optimiser("weights", weights_gwo, "GWO", options=engine_keys("a_range"))
