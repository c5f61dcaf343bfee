"""A report and a hierarchy, at a prompt, in a terminal and in a notebook."""

import dataclasses
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import poisson
from terminal import Terminal


@pytest.fixture(scope="module")
def report():
    solver = sparsa.Solver(poisson(40), preconditioner="amg", device="cpu")
    solver.solve(np.ones(1600))
    return solver.report


def texts_of(shown):
    return list(ElementTree.fromstring(shown._repr_html_()).itertext())


def test_a_repr_is_one_short_line(report):
    start = f"<sparsa.Report converged: cg with amg on cpu, {report.iterations} iterations, "
    assert re.fullmatch(rf"{start}residual {report.residual:.2e}, [\d.]+ [um]?s>", repr(report))
    failed = dataclasses.replace(report, converged=False, reason="maxiter")
    assert "not converged (maxiter)" in repr(failed)
    unused = sparsa.Solver([[2]], method="direct", device="cpu").report
    assert repr(unused) == "<sparsa.Report before any solve: direct on cpu>"
    assert texts_of(unused)[0] == "nothing has been solved yet"


def test_html_has_the_outcome_and_the_levels(report):
    assert {report.message, report.rationale, "1,600", "7,840"} <= set(texts_of(report))
    assert {"1,600", "7,840", "aggregation"} <= set(texts_of(report.hierarchy))
    jacobi = sparsa.preconditioner(poisson(3), "jacobi")
    assert texts_of(jacobi.hierarchy) == ["no multigrid hierarchy"]


def test_html_lists_the_attempts():
    solver = sparsa.Solver(poisson(40) - sp.diags([1.0] * 400 + [0.0] * 1200), device="cpu")
    solver.solve(np.ones(1600))
    reasons = {attempt.reason for attempt in solver.report.attempts}
    assert len(reasons) > 1 and reasons <= set(texts_of(solver.report))


def test_html_keeps_text_as_text_and_takes_the_pages_colours(report):
    text = '<b>a & "b"</b>'
    odd = dataclasses.replace(report, message=text, rationale=text)
    assert texts_of(odd).count(text) == 2
    assert set(re.findall(r"(?:color|background):([^;\"]+)", odd._repr_html_())) == {
        "inherit",
        "none",
    }


def test_a_terminal_gets_wrapped_lines():
    script = "print(sparsa.Solver(sparsa.gallery.poisson((40, 40)), device='cpu').report)"
    with Terminal(script, columns=60, streams=["stdout"]) as terminal:
        assert terminal.finish() == 0
    lines = terminal.screen()
    assert max(map(len, lines)) <= 60
    rationale = sparsa.Solver(poisson(40), device="cpu").report.rationale
    assert rationale in " ".join(line[len("preconditioner  ") :] for line in lines)


def test_every_kind_of_report_has_a_short_repr():
    A = sparsa.gallery.poisson((20, 20))
    fitted = sparsa.lstsq(A, np.ones(400), return_report=True)[-1]
    found = sparsa.eigsh(A, 2, return_report=True)[-1]
    for report, name in [(fitted, "LstsqReport"), (found, "EigenReport")]:
        assert repr(report).startswith(f"<sparsa.{name} converged") and len(repr(report)) < 140
