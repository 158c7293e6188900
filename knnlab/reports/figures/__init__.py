"""A study's figures. Each function gives a figure and its caption, or None if it does not apply."""

import warnings

import matplotlib

from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Picture
from knnlab.reports.figures import canvas, convergence, features, hunt, predictions, ranks, scores

OF_A_DATASET = {
    "hunt": hunt.hunt,
    "{score}-by-k": scores.against_k,
    "{score}-by-iterations": scores.against_iterations,
    "convergence-pack": convergence.pack_width,
    "convergence-search": convergence.fitness,
    "feature-frequency": features.frequency,
    "feature-importance": features.importance,
    "confusion": predictions.confusion,
    "predicted-against-true": predictions.against_true,
}


def pictures(analysis: Analysis, folders: dict[str, str]) -> list[Picture]:
    """Every figure that applies. `folders` gives each dataset's place in the result folder."""
    drawn = []
    with matplotlib.rc_context(canvas.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        of_the_study = {
            f"critical-difference{own.suffix}": ranks.mean_ranks(own) for own in analysis.headlines
        }
        of_the_study["convergence-grid"] = convergence.fitness_grid(analysis)
        for name, made in of_the_study.items():
            if made:
                drawn.append(Picture(f"figures/{name}", made[1], *canvas.render(made[0]), None))
        for dataset, folder in folders.items():
            score = "score" if analysis.is_regression(dataset) else "accuracy"
            for name, draw in OF_A_DATASET.items():
                if made := draw(analysis, dataset):
                    path = f"{folder}figures/{name.format(score=score)}"
                    drawn.append(Picture(path, made[1], *canvas.render(made[0]), dataset))
    return drawn
