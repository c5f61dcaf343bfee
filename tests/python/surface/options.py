"""The words that options take in every language, from the refusal of a word that none takes."""

import re
from functools import partial

import pytest

import sparsa
from sparsa import _core

A, b = [[2, 1], [1, 2]], [1, 1]
CALLS = {
    "Solver": (
        partial(sparsa.Solver, A),
        "method preconditioner nullspace coarsening smoother precision reuse",
    ),
    "Preconditioner": (partial(sparsa.Preconditioner, A), "kind"),
    "Factorization": (partial(sparsa.Factorization, A), "kind"),
    "eigs": (partial(sparsa.eigs, A, 1), "which"),
    "eigsh": (partial(sparsa.eigsh, A, 1), "method"),
    "lstsq": (partial(sparsa.lstsq, A, b), "method scaling"),
    "spmv": (partial(sparsa.spmv, A, b), "op algorithm"),
    "norm": (partial(sparsa.norm, A), "kind"),
}


def choices(call, *arguments, **keywords):
    with pytest.raises(ValueError) as refusal:
        call(*arguments, **keywords)
    listed = re.search(r"(?:choices are|must be one of) (.*?)(?:, not |;|$)", str(refusal.value))
    return re.findall(r"\w+", re.sub(r" (and|or) ", " ", listed[1]))


def facts(root):
    for name, (call, keywords) in CALLS.items():
        for keyword in keywords.split():
            yield from (f"{name} {keyword} may be {w}" for w in choices(call, **{keyword: "?"}))
    for kind in (_core.SolverOptions, _core.EigenOptions, _core.LstsqOptions):
        yield from (f"{kind.__name__} sets {w} from text" for w in choices(kind().set, "?", ""))
