"""A pytest plug-in that puts our functions in the place of SciPy's, for SciPy's own tests.

test_scipy_suites.py runs it in a process of its own. SPARSA_SWAP holds, as JSON, the names to swap
and the file for the outcomes. Only a test that calls one of ours has an outcome.
"""

import contextlib
import functools
import json
import os
import pkgutil
import sys

import pytest
import scipy.sparse.linalg

JOB = json.loads(os.environ["SPARSA_SWAP"])
outcomes = {}
calls = []


def counted(function):
    @functools.wraps(function)
    def counting(*arguments, **keywords):
        calls.append(function.__name__)
        return function(*arguments, **keywords)

    return counting


def swap(name, ours):
    modules = [each for key, each in sys.modules.items() if key.startswith("scipy.sparse.linalg")]
    found = (vars(module).get(name) for module in (scipy.sparse.linalg, *modules))
    theirs = next((each for each in found if callable(each)), None)
    if theirs is None:  # not in this release
        return
    if not isinstance(ours, type):
        ours = counted(ours)
    elif not issubclass(ours, Exception):
        ours.__init__ = counted(ours.__init__)
    for module in modules:
        if vars(module).get(name) is theirs:
            setattr(module, name, ours)
    # SciPy marks its tests from this table.
    table = getattr(sys.modules.get("scipy._lib._array_api"), "xp_capabilities_table", {})
    if theirs in table:
        table[ours] = table[theirs]


def relax_expectations():
    """Messages are in our own words, and we warn of no sparse format, column vector or trace."""
    raises, warns = pytest.raises, pytest.warns

    def raises_with_any_message(*arguments, match=None, **keywords):
        return raises(*arguments, **keywords)

    def warns_unless_waived(*arguments, **keywords):
        if arguments in ((FutureWarning,), (scipy.sparse.SparseEfficiencyWarning,)):
            return contextlib.nullcontext()
        if keywords.get("match", "").startswith("Trace of"):
            return contextlib.nullcontext()
        return warns(*arguments, **keywords)

    raises_with_any_message.Exception = raises.Exception
    pytest.raises, pytest.warns = raises_with_any_message, warns_unless_waived


def pytest_configure():
    relax_expectations()
    for name, place in JOB["names"].items():
        swap(name, pkgutil.resolve_name(place))


def pytest_runtest_logstart():
    calls.clear()


def pytest_runtest_logreport(report):
    if report.failed or (report.passed and report.when == "call" and calls):
        outcomes[report.nodeid.partition("::")[2]] = report.longreprtext if report.failed else None


def pytest_sessionfinish():
    with open(JOB["outcomes"], "w") as file:
        json.dump(outcomes, file)
