"""A study's figures."""

import warnings

import matplotlib

from knnlab.reports.document import Picture
from knnlab.reports.figures import accuracy, canvas, convergence, counts, ranks
from knnlab.reports.findings import Findings

FIGURES = {
    "accuracy-by-k": accuracy.against_k,
    "accuracy-by-iterations": accuracy.against_iterations,
    "convergence-pack": convergence.pack_width,
    "convergence-search": convergence.fitness,
    "feature-frequency": counts.feature_frequency,
    "confusion": counts.confusion,
}


def pictures(findings: Findings, folders: dict[str, str]) -> list[Picture]:
    """Every figure that applies. `folders` gives each dataset's place in the result folder."""
    results, drawn = findings.results, []
    with matplotlib.rc_context(canvas.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        if findings.across and (ranking := findings.across.ranking):
            figure, caption = ranks.critical_difference(
                list(results.runs.engines), ranking, len(folders)
            )
            drawn.append(Picture("figures/critical-difference", caption, *canvas.render(figure)))
        for dataset, folder in folders.items():
            for name, draw in FIGURES.items():
                if made := draw(findings, dataset):
                    drawn.append(
                        Picture(f"{folder}figures/{name}", made[1], *canvas.render(made[0]))
                    )
    return drawn
