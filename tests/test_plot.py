"""What the plots draw."""

import itertools

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy.spatial import KDTree

import fastroc
from fastroc import plot
from fastroc.ranking import points as operating_points

CURVE_PLOTS = [plot.roc, plot.precision_recall, plot.det, plot.metrics, plot.gains]
Y, S = [0, 0, 1, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]


def new_axes():
    figure = Figure(figsize=(4, 4))
    FigureCanvasAgg(figure)
    return figure.subplots()


def pixels(ax):
    ax.figure.canvas.draw()
    return np.array(ax.figure.canvas.buffer_rgba(), dtype=int)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.fixture
def ev():
    return fastroc.evaluate(Y, S)


@pytest.fixture
def ax():
    return new_axes()


def test_roc_has_the_curve_the_mark_and_chance(ev, ax):
    assert plot.roc({"model": ev}, ax=ax, mark=0.5) is ax
    curve, mark, chance = (line.get_xydata().tolist() for line in ax.lines)
    assert curve == np.transpose(ev.roc_curve(drop_intermediate=False)[:2]).tolist()
    assert (mark, chance) == ([[0.25, 0.75]], [[0, 0], [1, 1]])
    assert legend(ax) == ["model (AUC 0.812)", "threshold 0.5", "chance"]


def test_precision_recall_steps_enclose_the_average_precision(ev, ax):
    plot.precision_recall(ev, ax=ax)
    assert fastroc.auc(*ax.lines[0].get_path().vertices.T) == pytest.approx(ev.average_precision)
    assert list(ax.lines[1].get_ydata()) == [0.5, 0.5]


def test_det_axes_are_normal_deviates(ev, ax):
    plot.det(ev, ax=ax)
    assert ax.yaxis.get_transform().transform([0.5, 0.975]) == pytest.approx([0, 1.959964])
    assert ax.lines[0].get_xydata()[0].tolist() == [0.25, 0.5]


def test_rates_between_scores_are_those_of_at(ev, ax):
    plot.metrics(ev, "recall", ax=ax)
    vertices = ax.lines[0].get_path().vertices
    middles = (vertices[:-1:2] + vertices[1::2]) / 2
    assert middles[:, 1].tolist() == ev.at(middles[:, 0]).recall.tolist()


@pytest.mark.parametrize("draw", [plot.roc, plot.precision_recall, plot.det])
def test_later_calls_add_to_the_axes(draw, ev, ax):
    draw({"a": ev}, ax=ax)
    draw({"b": ev, "c": ev}, ax=ax, mark={"c": ev.best("f1")})
    assert [text.split()[0] for text in legend(ax)] == ["a", "b", "c", "threshold", "chance"]
    assert len(ax.lines) == 5


def test_a_mark_at_zero_stays_on_the_edge_of_a_log_axis(ev, ax, rng):
    plot.roc(ev, ax=ax, mark=0.8, log_fpr=True)
    plot.roc(fastroc.evaluate(rng.random(5000) < 0.5, rng.random(5000)), ax=ax, log_fpr=True)
    assert ax.get_xscale() == "log"
    assert 1e-4 < ax.get_xlim()[0] < 1 / 2000
    assert ax.lines[1].get_xydata().tolist() == [[ax.get_xlim()[0], 0.25]]


def test_names_stay_text(ev):
    names = ["_hidden", r"$\nonsense$"]
    axes = [draw(dict.fromkeys(names, ev), ax=new_axes()) for draw in CURVE_PLOTS]
    assert all("_hidden" in legend(ax)[0] for ax in axes)
    axes.append(plot.confusion_matrix(ev.at(0.5), names, ax=new_axes()))
    axes.append(plot.comparison(fastroc.compare(Y, dict.fromkeys(names, S)), ax=new_axes()))
    for ax in axes:
        pixels(ax)  # Typesetting the second name would raise.


def test_legend_does_not_round_to_perfect_or_hide_bins(ev, ax):
    y = np.r_[np.zeros(199), 1, 0, np.ones(199)]
    binned = fastroc.Evaluation(ev.counts, ev.thresholds + 0.01)
    plot.roc({"near": fastroc.evaluate(y, np.arange(400)), "binned": binned}, ax=ax, chance=False)
    near, approximate = legend(ax)
    assert near.startswith("near (AUC 0.9999")
    assert approximate.startswith("binned (AUC ≈ 0.81")


@pytest.mark.parametrize(
    ("draw", "options"), [*((draw, {}) for draw in CURVE_PLOTS), (plot.roc, {"log_fpr": True})]
)
def test_a_long_curve_loses_nothing_visible(draw, options, rng, monkeypatch):
    y = rng.random(200_000) < 0.05
    ev = fastroc.evaluate(y, rng.normal(size=len(y)) + 1.5 * y)
    short = draw(ev, ax=new_axes(), **options)
    monkeypatch.setattr(operating_points, "_POINTS_DRAWN_WHOLE", len(y))
    full = draw(ev, ax=new_axes(), **options)
    for lines in zip(short.lines, full.lines, strict=True):
        drawn, every = (line.get_transform().transform(line.get_xydata()) for line in lines)
        assert len(drawn) < len(y) / 5
        assert KDTree(drawn).query(every[::7])[0].max() < 0.5  # pixels


@pytest.mark.parametrize("weighted", [False, True])
def test_downsampling_skips_only_small_changes(weighted, rng):
    y = rng.random(100_000) < 0.3
    ev = fastroc.evaluate(y, rng.normal(size=len(y)) + y, rng.random(len(y)) if weighted else None)
    points = operating_points.downsample(ev.counts)
    assert points == ev.at(points.threshold)
    skips = np.diff(np.searchsorted(-ev.thresholds, -points.threshold)) > 1
    for count in (points.tp, points.fp, points.tn, points.fn):
        assert (np.abs(np.diff(count)) <= 0.00201 * count[1:])[skips].all()


@pytest.mark.parametrize("draw", [*CURVE_PLOTS, lambda ev, ax: plot.roc(ev, ax=ax, log_fpr=True)])
@pytest.mark.parametrize("y", [[0, 0], [1, 1], [0, 1]])
@pytest.mark.filterwarnings("error", "ignore::fastroc.UndefinedMetricWarning")
def test_degenerate_results_draw(draw, y, ax):
    assert pixels(draw(fastroc.evaluate(y, [1, 2]), ax=ax)).min() == 0


def test_confusion_matrix_has_true_classes_as_rows(ev, ax):
    plot.confusion_matrix(ev.at(0.3), ax=ax)
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "2", (1, 0): "2", (0, 1): "0", (1, 1): "4"}
    many = plot.confusion_matrix(np.eye(300), ax=new_axes())
    assert (len(many.texts), len(many.get_xticks())) == (0, 20)


def test_comparison_has_the_best_on_top(ax):
    result = fastroc.compare(Y, {"worse": np.roll(S, 1), "better": S})
    plot.comparison(result, ax=ax, differences=False)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["better", "worse"]
    assert ax.yaxis_inverted()
    best = result.intervals["better"]
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([best.low, best.high])


def test_comparison_shows_the_paired_difference_from_the_best(ax):
    worse = np.roll(S, 1)
    plot.comparison(fastroc.compare(Y, {"worse": worse, "better": S}), ax=ax)
    gap = fastroc.delong_test(Y, worse, S).difference
    (segment,) = ax.collections[0].get_segments()
    assert segment.ravel() == pytest.approx([gap.low, 1, gap.high, 1])
    alone = plot.comparison(fastroc.compare(Y, {"only": S}), ax=new_axes())
    assert alone.get_xlabel() == "AUC, with 95% interval"


def test_roc_of_a_comparison_with_a_band(ax):
    low, high = np.array([0.2, 0.6]), np.array([0.7, 1.0])
    band = [0.1, 0.5], fastroc.Interval(high, low, high, low, 0.95, "bootstrap")
    plot.roc(fastroc.compare(Y, {"b": np.roll(S, 1), "a": S}), ax=ax, band={"b": band})
    assert [text.split()[0] for text in legend(ax)] == ["a", "b", "chance"]
    (shade,) = ax.collections
    corners = {(0.1, 0.2), (0.1, 0.7), (0.5, 0.6), (0.5, 1.0)}
    assert set(map(tuple, shade.get_paths()[0].vertices)) == corners
    assert tuple(shade.get_facecolor()[0, :3]) == to_rgb(ax.lines[1].get_color())


def test_gains_are_those_of_top(ev, ax):
    plot.gains(ev, ax=ax, mark=ev.top(2))
    shares, found = ax.lines[0].get_xydata().T
    assert found.tolist() == ev.top(share=shares).recall.tolist()
    assert legend(ax) == ["Gini 0.625", "threshold 0.7", "chance"]


def test_calibration_has_its_bins_and_intervals(ev, ax):
    plot.calibration(ev, 2, ax=ax)
    assert ax.lines[-1].get_xydata().ravel() == pytest.approx([0.25, 0.25, 0.65, 0.75])
    ends = ev.calibration(2).interval()
    assert ax.collections[0].get_segments()[0][:, 1].tolist() == [ends.low[0], ends.high[0]]
    assert legend(ax) == ["ECE 0.050", "calibrated"]
    points = plot.calibration(fastroc.evaluate(Y, range(8), S), ax=new_axes())
    assert (len(points.lines), len(points.collections), points.get_legend()) == (1, 0, None)


@pytest.mark.parametrize("draw", [*CURVE_PLOTS, plot.calibration])
def test_lines_take_keywords(draw, ev, ax):
    draw(ev, ax=ax, c="red", ds="steps-mid", marker="x", label="mine")
    line = next(line for line in ax.lines if line.get_label() == "mine")
    assert (line.get_color(), line.get_drawstyle(), line.get_marker()) == ("red", "steps-mid", "x")


@pytest.mark.parametrize("rows", [8, 30_000])
@pytest.mark.parametrize("draw", CURVE_PLOTS)
def test_lower_draws_the_same_in_the_users_units(draw, rows, rng):
    y = np.arange(rows) % 2
    s = rng.normal(y)
    higher = draw(fastroc.evaluate(y, s), ax=new_axes(), mark=0.5)
    lower = draw(fastroc.evaluate(y, -s, direction="lower"), ax=new_axes(), mark=-0.5)
    mirror = [-1 if draw is plot.metrics else 1, 1]
    for first, second in zip(higher.lines, lower.lines, strict=True):
        np.testing.assert_array_equal(first.get_xydata() * mirror, second.get_xydata())
    assert "threshold -0.5" in legend(lower)


@pytest.mark.parametrize("inches", [2, 3, 8])
@pytest.mark.parametrize("rarest", [1e-2, 1e-4, 1e-6])
def test_det_labels_do_not_touch(inches, rarest, ax):
    ax.figure.set_size_inches(inches, inches)
    plot.det(fastroc.evaluate([0, 1, 0, 1], [4, 3, 2, 1], [rarest, 1, 1, 1]), ax=ax)
    pixels(ax)
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        boxes = [label.get_window_extent().padded(2) for label in labels]
        assert len(boxes) >= 2
        assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_makes_a_figure_when_given_no_axes(ev):
    pyplot.switch_backend("agg")
    first, second = plot.roc(ev), plot.roc(ev)
    assert first.figure is not second.figure
    pyplot.close("all")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda ev, ax: plot.roc(ev.roc_curve(), ax=ax), "fastroc.evaluate"),
        (lambda ev, ax: plot.roc({"a": ev, "b": S}, ax=ax), r"models\['b'\]"),
        (lambda ev, ax: plot.roc({}, ax=ax), "empty"),
        (lambda ev, ax: plot.det({"a": ev}, ax=ax, mark={"b": 0.5}), "'b'"),
        (lambda ev, ax: plot.roc(ev, ax=ax, mark=[0.2, 0.5]), "one operating point"),
        (lambda ev, ax: plot.metrics(ev, ["f1", "auc"], ax=ax), "rates"),
        (lambda ev, ax: plot.confusion_matrix(ev.at([0.2, 0.5]), ax=ax), "one threshold"),
        (lambda ev, ax: plot.confusion_matrix(np.eye(3), "ab", ax=ax), "labels"),
        (lambda ev, ax: plot.comparison(ev, ax=ax), "fastroc.compare"),
        (lambda ev, ax: plot.calibration(ev, 0, ax=ax), "bins"),
        (lambda ev, ax: plot.roc(ev, ax=ax, band=ev.roc_auc_interval()), "pair"),
        (lambda ev, ax: plot.roc(ev, ax=ax, band=(S, ev.roc_auc_interval())), "shape"),
        (lambda ev, ax: plot.roc({"a": ev, "b": ev}, ax=ax, band=(S, None)), "dict"),
    ],
)
def test_bad_arguments_draw_nothing(call, cause, ev, ax):
    with pytest.raises(ValueError, match=cause):
        call(ev, ax)
    assert not ax.has_data()
