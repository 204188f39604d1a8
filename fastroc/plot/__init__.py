"""Pictures of results, with matplotlib.

Every function draws on `ax`, or on a new figure, and returns the `Axes`. `models` is an
`Evaluation`, a dict of them by name, or a `Comparison`. `mark` is an operating point to show: a
threshold or a `Confusion`, or a dict of them by model name. Further keywords style the lines.

>>> import fastroc
>>> ax = roc({"model": fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])}, mark=0.5)
>>> ax.get_legend().get_texts()[0].get_text()
'model (AUC 0.750)'
"""

from fastroc._warnings import needs_extra

with needs_extra("plot"):
    from fastroc.plot._curves import det, gains, metrics, precision_recall, roc
    from fastroc.plot._summaries import calibration, comparison, confusion_matrix

__all__ = [
    "calibration",
    "comparison",
    "confusion_matrix",
    "det",
    "gains",
    "metrics",
    "precision_recall",
    "roc",
]
