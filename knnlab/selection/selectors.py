"""The engines that choose features: an optimiser proposes subsets, or a filter ranks them."""

from dataclasses import dataclass

import numpy as np

from knnlab.engine import Engine, Training
from knnlab.errors import joined
from knnlab.optimisers.catalog import OPTIMISERS, WEIGHTS_GWO, Optimiser
from knnlab.optimisers.problem import Problem
from knnlab.options.keys import MOST_FEATURES, engine_keys
from knnlab.options.option import Option
from knnlab.options.values import MOST_K, whole, word_or
from knnlab.selection.engine import FITNESS_KEYS, WIDE, Selector, is_wide
from knnlab.selection.fitness import Found, search
from knnlab.selection.ranking import by_anova, by_mrmr, by_relieff, narrowed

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
        """The optimiser's options that were left as they are. The others stand beside its name."""
        left = [
            f"{key}: {list(value) if isinstance(value, tuple) else value}"
            for key, value in self.optimiser.settings.items()
            if self.settings[key] == value and value not in ("auto", "none")
        ]
        return [f"its defaults ({', '.join(left)})"] if left else []

    def setup(self) -> str:
        iterations, screen = joined(self.settings["iterations"]), self.settings["screen"]
        budget = f"{iterations} iterations of {self.settings['wolves']} candidates"
        setup = f"had {budget} to minimise {self.fitness_in_words()}."
        cut = "An mRMR screen, fitted on the training rows, first cut"
        if screen == "auto":
            wide = f"over {WIDE} features, and more than training rows"
            return f"{setup} {cut} wide data ({wide}) to {WIDE} features."
        return (
            setup if screen == "none" else f"{setup} {cut} the data to at most {screen} features."
        )

    def find(self, training: Training, k: int) -> Found:
        passed, screened, most = np.arange(training.features), training, self.settings["screen"]
        if most == "auto":
            most = WIDE if is_wide(training) else "none"
        if most != "none" and most < training.features:
            passed = np.sort(by_mrmr(training, most))
            screened = narrowed(training, passed)
        found = search(
            self.optimiser.with_settings(self.settings),
            self.inner_knn(screened, k, self.breaks_ties(training)).error,
            len(passed),
            self.settings["wolves"],
            self.settings["iterations"],
            training.seed,
            self.settings["error_weight"],
            self.graded,
            out_of=training.features,
            worst=1.0 if training.target.classes else 100.0,  # A regression's error has no bound.
        )
        weights = np.zeros(training.features)
        weights[passed] = found.weights
        return found._replace(weights=weights)


def search_by(optimiser: Optimiser, kind: str, about: str = "", graded: bool = False) -> Engine:
    """The engine of an optimiser, which has that one's options too."""
    budget = engine_keys("iterations") | FITNESS_KEYS | engine_keys("wolves", "screen")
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

    def setup(self) -> str:
        if self.settings["size"] == "auto":
            return f"kept as many of the best features as minimised {self.fitness_in_words()}."
        return f"kept the best {self.settings['size']} features."

    def find(self, training: Training, k: int) -> Found:
        features, places = training.features, self.ranking(training).argsort()
        sizes = np.array([self.settings["size"]])
        if self.settings["size"] == "auto":
            sizes = np.unique(np.geomspace(1, features, _SIZES_TRIED).round())

        def each_size(problem: Problem) -> None:
            problem.fitness(places < sizes[:, None])

        error = self.inner_knn(training, k, self.breaks_ties(training)).error
        weight = self.settings["error_weight"]
        return search(each_size, error, features, len(sizes), 1, training.seed, weight)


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
    search_by(WEIGHTS_GWO, "gwo-weights", "KNN with feature weights found by GWO", graded=True),
    Filter(kind="anova-select", about=_CHOSEN + "ANOVA's F statistic", options=_FILTER),
    ReliefF(
        kind="relieff-select",
        about=_CHOSEN + "ReliefF (Kononenko, 1994)",
        options=_FILTER | _RELIEF,
    ),
]
