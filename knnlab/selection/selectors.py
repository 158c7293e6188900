"""The engines that choose features: an optimiser proposes subsets, or a filter ranks them."""

from dataclasses import dataclass

import numpy as np

from knnlab.engine import Engine, Training
from knnlab.errors import counted
from knnlab.optimisers.catalog import OPTIMISERS, WEIGHTS_GWO, Optimiser
from knnlab.optimisers.problem import Problem
from knnlab.options.keys import MOST_FEATURES, engine_keys
from knnlab.options.option import Option
from knnlab.options.values import MOST_K, whole, word_or
from knnlab.selection.engine import FITNESS_KEYS, WIDE, Selector, is_wide
from knnlab.selection.ranking import by_anova, by_mrmr, by_relieff, narrowed
from knnlab.selection.search import Found, search

MOST_CANDIDATES, _SIZES_TRIED = 10_000_000, 100
_CHOSEN = "KNN on features chosen by "


def too_many_candidates(engine: Engine) -> str | None:
    budget = engine.settings["wolves"] * max(engine.settings["iterations"])
    if budget <= MOST_CANDIDATES:
        return None
    return (
        f"{engine.name} would score {budget:,} candidates in each search, "
        f"and the limit is {MOST_CANDIDATES:,}. Use fewer wolves or iterations."
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class FeatureSearch(Selector):
    optimiser: Optimiser

    def conflict(self) -> str | None:
        return too_many_candidates(self)

    def phrases(self) -> list[str]:
        words = self.optimiser.with_settings(self.settings).in_words()
        return [f"the settings ({words})"] if words else []

    def find(self, training: Training, k: int) -> tuple[Found, list[str]]:
        passed, screened, most = np.arange(training.features), training, self.settings["screen"]
        if most == "auto":
            most = WIDE if is_wide(training) else "none"
        steps = []
        if most != "none" and most < training.features:
            passed = np.sort(by_mrmr(training, most))
            screened = narrowed(training, passed)
            steps.append(f"first cut the data to {most} features by mRMR on the training rows")
        fitness, words = self.fitness(training, screened, k)
        wolves, iterations = self.settings["wolves"], self.settings["iterations"]
        optimiser, aids = self.optimiser.with_settings(self.settings), self.settings.get("aids", ())
        found = search(optimiser, fitness, wolves, iterations, training.seed, aids)
        steps.append(f"had {iterations} iterations of {wolves} candidates to minimise {words}")
        steps.append(f"had, within that budget, {found.aids}" if found.aids else "had no aids")
        weights = np.zeros(training.features)
        weights[passed] = found.weights
        return found._replace(weights=weights), steps


def search_by(optimiser: Optimiser, kind: str, about: str = "", graded: bool = False) -> Engine:
    """The engine of an optimiser, which has that one's options too."""
    budget = engine_keys("iterations") | FITNESS_KEYS | engine_keys("wolves", "screen")
    if not graded:
        budget |= engine_keys("aids")
    return FeatureSearch(
        kind=kind,
        about=about or _CHOSEN + optimiser.title,
        options={**budget, **optimiser.options},
        optimiser=optimiser,
        own_code=optimiser.own_code,
        graded=graded,
    )


class Filter(Selector):
    """It keeps the best features by ANOVA, and the fitness decides how many."""

    def ranking(self, training: Training) -> np.ndarray:
        """The features, best first."""
        return by_anova(training)

    def find(self, training: Training, k: int) -> tuple[Found, list[str]]:
        features, places = training.features, self.ranking(training).argsort()
        sizes = np.array([self.settings["size"]])
        if self.settings["size"] == "auto":
            sizes = np.unique(np.geomspace(1, features, _SIZES_TRIED).round())

        def each_size(problem: Problem) -> None:
            problem.fitness(places < sizes[:, None])

        fitness, words = self.fitness(training, training, k)
        step = f"kept as many of the best features as minimised {words}"
        if self.settings["size"] != "auto":
            step = f"kept the best {counted(min(sizes[0], features), 'feature')}"
        return search(each_size, fitness, len(sizes), 1, training.seed), [step]


class ReliefF(Filter):
    def ranking(self, training: Training) -> np.ndarray:
        return by_relieff(training, self.settings["neighbours"], self.settings["samples"])

    def phrases(self) -> list[str]:
        return [
            "{neighbours} neighbours for each of up to {samples:,} rows".format(**self.settings)
        ]


_FILTER = FITNESS_KEYS | {"size": Option(word_or(["auto"], whole(1, MOST_FEATURES)), "auto")}
_RELIEF = {"neighbours": Option(whole(1, MOST_K), 10), "samples": Option(whole(1, 10**8), 1000)}
SELECTORS = [
    *(search_by(optimiser, f"{name}-select") for name, optimiser in OPTIMISERS.items()),
    search_by(
        WEIGHTS_GWO,
        "gwo-weights",
        "KNN with feature weights found by GWO, with steps measured from a random point",
        graded=True,
    ),
    Filter(kind="anova-select", about=_CHOSEN + "ANOVA's F statistic", options=_FILTER),
    ReliefF(
        kind="relieff-select",
        about=_CHOSEN + "ReliefF (Kononenko, 1994)",
        options=_FILTER | _RELIEF,
    ),
]
