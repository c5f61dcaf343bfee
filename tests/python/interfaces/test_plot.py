"""sparsa.plot. The tests read what was drawn from the axes, or from the pixels."""

import contextlib
import io
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import poisson, random_sparse, run_python, tridiagonal

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("agg")
pyplot = pytest.importorskip("matplotlib.pyplot")
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def figures():
    """Each must also survive being drawn."""
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


def solved(matrix, b=None, **options):
    solver = sparsa.Solver(matrix, device="cpu", **options)
    with contextlib.suppress(sparsa.ConvergenceError):
        solver.solve(np.random.default_rng(0).random(matrix.shape[0]) if b is None else b)
    return solver


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_small_pattern_is_exact_and_shows_stored_zeros(device, rng):
    matrix = random_sparse(rng, (23, 40))
    stored = matrix.toarray() != 0
    matrix.data[::2] = 0
    ax = sparsa.plot.pattern(sparsa.Csr(matrix).to(device))
    np.testing.assert_array_equal(ax.images[0].get_array().filled(0), stored)
    assert ax.get_title() == f"23 × 40, {matrix.nnz} entries"
    assert ax.yaxis_inverted() and not ax.xaxis_inverted()


@pytest.mark.parametrize("shape", [(1000, 1000), (777, 1501), (5000, 3), (2, 2**31 - 1)])
def test_cells_count_the_entries_that_they_cover(shape, device, rng):
    rows, cols = (np.append(rng.integers(0, size, 20_000), size - 1) for size in shape)
    matrix = sparsa.Csr((np.ones(len(rows)), (rows, cols)), shape).to(device)
    image = sparsa.plot.pattern(matrix, resolution=50).images[0]
    counts = image.get_array().filled(0)
    left, right, bottom, top = image.get_extent()
    places = np.unique([rows, cols], axis=1)
    expected = np.histogram2d(*places, counts.shape, [(top, bottom), (left, right)])[0]
    np.testing.assert_array_equal(counts, expected)
    assert (counts.sum(), 40 < max(counts.shape) <= 50) == (matrix.nnz, True)


def test_no_lone_entry_is_lost_between_pixels(rng):
    rows = np.arange(2_000, 100_000, 3_331)
    cols = rng.permutation(rows)
    ax = sparsa.plot.pattern(sp.coo_array((np.ones(len(rows)), (rows, cols)), (100_000, 100_000)))
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3]
    for x, y in ax.transData.transform(np.column_stack([cols, rows])).astype(int):
        assert pixels[y - 2 : y + 3, x - 2 : x + 3].min() < 128


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (4, 4), (1, 1)])
def test_patterns_of_next_to_nothing(shape):
    ax = sparsa.plot.pattern(np.ones(shape) if shape == (1, 1) else sp.csr_array(shape))
    assert len(ax.images) == (shape == (1, 1))


def test_a_history_has_each_attempt_and_the_tolerance():
    solver = solved(poisson(40) - sp.diags([1.0] * 400 + [0.0] * 1200), rtol=1e-6)
    report = solver.report
    ax = sparsa.plot.history(solver)
    *stretches, answer, tolerance = ax.lines
    assert len(stretches) == len(report.attempts) > 1
    for line, attempt in zip(stretches, report.attempts, strict=True):
        x, y = line.get_data()
        assert (line.get_label().startswith(attempt.method), len(x)) == (
            True,
            attempt.iterations + 1,
        )
        np.testing.assert_array_equal(y, np.take(report.history, x))
    assert answer.get_xydata().tolist() == [[report.iterations, report.residual]]
    assert (list(tolerance.get_ydata()), ax.get_yscale()) == ([1e-6, 1e-6], "log")


def test_several_histories_and_their_labels():
    good = solved(poisson(30), preconditioner="ic").report
    bad = solved(poisson(30), preconditioner="jacobi", maxiter=5).report
    ax = sparsa.plot.history([good, bad])
    assert legend_of(ax) == ["cg with ic", "cg with jacobi: maxiter", "tolerance"]
    assert legend_of(sparsa.plot.history([good] * 30)) == ["solve 0", "solve 29", "tolerance"]

    labels = [r"$\frac$ <b>&", "_mine"]
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        sparsa.plot.history(dict.fromkeys(labels, good)).figure.savefig(picture, format="svg")
    assert set(labels) <= set(ElementTree.fromstring(picture.getvalue()).itertext())


@pytest.mark.parametrize("b", [np.zeros(4), np.ones(4), np.eye(4), np.ones((4, 0))])
def test_histories_that_a_logarithm_cannot_show(b):
    solver = solved(tridiagonal(4), b, method="cg", preconditioner="none")
    for reports in (solver, [solver, solver]):
        low, high = sparsa.plot.history(reports).get_ylim()
        assert 0 < low < high < 1e3


def test_a_hierarchy_from_any_holder():
    solver = solved(poisson(60), preconditioner="amg")
    levels = solver.report.hierarchy.levels
    sizes = [level.rows for level in levels] + [level.nnz for level in levels]
    amg = sparsa.preconditioner(poisson(60), device="cpu")
    for holder in (solver, solver.report, solver.report.hierarchy, amg):
        assert [bar.get_width() for bar in sparsa.plot.hierarchy(holder).patches] == sizes


def test_each_draws_in_the_axes_given():
    solver = solved(poisson(30), preconditioner="amg")
    figure, axes = pyplot.subplots(1, 3)
    assert sparsa.plot.pattern(poisson(30), axes[0]) is axes[0]
    assert sparsa.plot.history(solver, ax=axes[1]) is axes[1]
    assert sparsa.plot.hierarchy(solver, ax=axes[2]) is axes[2]
    assert pyplot.get_fignums() == [figure.number]


def test_bad_arguments_are_named_and_open_no_figure():
    plot, unused = sparsa.plot, sparsa.Solver(poisson(4), preconditioner="jacobi")
    for call, error, words in [
        (lambda: plot.pattern([[1]], ax="left"), TypeError, "ax must"),
        (lambda: plot.pattern([[1]], resolution=0), ValueError, "resolution"),
        (lambda: plot.pattern([[1]], resolution=2.5), TypeError, "resolution"),
        (lambda: plot.history([1e-1, 1e-2]), TypeError, "reports must"),
        (lambda: plot.history([]), ValueError, "reports is empty"),
        (lambda: plot.history(unused), ValueError, "solved nothing"),
        (lambda: plot.hierarchy(poisson(4)), TypeError, "multigrid must"),
        (lambda: plot.hierarchy(unused), ValueError, "not amg"),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert pyplot.get_fignums() == []


def test_without_matplotlib_the_extra_is_named():
    script = "import sys; sys.modules['matplotlib'] = None; import sparsa; sparsa.plot"
    assert "pip install 'sparsa[plot]'" in run_python("-c", script).stderr


def test_two_histories_in_one_axes_name_the_tolerance_once():
    ax = sparsa.plot.history(solved(poisson(4)))
    sparsa.plot.history(solved(poisson(5)), ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()].count("tolerance") == 1
