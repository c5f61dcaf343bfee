"""The progress bar. Tests wait for it to appear on work that would not end, and time nothing."""

import gzip
import io
import math
import re
import signal
import sys
import threading
import time

import numpy as np
import pytest

import sparsa
from sparsa._support import progress
from support import poisson, write_archive
from terminal import Terminal

# It takes 2,000,000 iterations over as many rows.
ENDLESS = """
    A = sparsa.gallery.poisson(2_000_000)
    b = np.random.default_rng(0).random(A.shape[0])
    try:
        sparsa.solve(A, b, method="cg", preconditioner="none", rtol=1e-6, device=sys.argv[1])
    except KeyboardInterrupt:
        print("stopped", file=sys.stderr)
"""
SOLVING = r"\rsolving \[[#-]+\] \d\.\d/6 digits  iteration [\d,]+  residual \d\.\de[+-]\d\d  \d+ s"


def slow_solve():
    """Long enough for a bar, on any machine."""
    pauses = [0.15] * 3

    def dawdle(iterations, residual):
        time.sleep(pauses.pop() if pauses else 0)

    options = {"method": "cg", "preconditioner": "none", "device": "cpu", "callback": dawdle}
    return sparsa.solve(poisson(40), np.ones(1600), **options)


def test_a_long_solve_has_a_bar_that_leaves_nothing_behind(device):
    with Terminal(ENDLESS, device) as terminal:
        assert len(terminal.wait_for(SOLVING)[0]) < 80
        terminal.process.send_signal(signal.SIGINT)
        assert (terminal.finish(), terminal.screen()) == (0, ["stopped"])


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        ("lstsq(A, b, device=device)", r"fitting \[.*digits  iteration"),
        ("expm_multiply(A, b, 1e5j, device=device)", r"applying the exponential  \d+ s"),
    ],
)
def test_other_long_calls_have_one(call, shown, device):
    script = f"""
        A, b, device = sparsa.gallery.poisson(10**6), np.arange(1e6), sys.argv[1]
        try:
            sparsa.{call}
        except KeyboardInterrupt:
            print("stopped", file=sys.stderr)
    """
    with Terminal(script, device, SPARSA_PROGRESS="1") as terminal:
        terminal.wait_for(shown)
        terminal.process.send_signal(signal.SIGINT)
        assert (terminal.finish(), terminal.screen()) == (0, ["stopped"])


def test_the_command_has_one_and_ends_on_ctrl_c(tmp_path):
    sparsa.write(tmp_path / "a.mtx", sparsa.gallery.poisson(300_000))
    script = "from sparsa._cli import main; sys.exit(main(sys.argv[1:]))"
    flags = [
        "--method",
        "cg",
        "--preconditioner",
        "none",
        "--rtol",
        "1e-6",
        "--device",
        "cpu",
        "--json",
    ]
    with Terminal(script, "solve", tmp_path / "a.mtx", *flags) as terminal:
        terminal.wait_for(SOLVING)
        terminal.process.send_signal(signal.SIGINT)
        assert (terminal.finish(), terminal.screen()) == (130, ["sparsa: interrupted"])
        assert terminal.process.stdout.read() == ""


@pytest.mark.parametrize(("setting", "quiet", "shown"), [("", 0, 1), ("", 1e3, 0), ("0", 0, 0)])
def test_on_a_terminal_it_waits_and_can_be_turned_off(setting, quiet, shown):
    script = f"""
        from process.test_progress import slow_solve
        sparsa._support.progress._QUIET_SECONDS = {quiet}
        slow_solve()
    """
    with Terminal(script, SPARSA_PROGRESS=setting) as terminal:
        assert (terminal.finish(), terminal.screen(), bool(terminal.text)) == (0, [], shown)


def test_elsewhere_it_appears_only_if_forced(capfd, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    slow_solve()
    assert capfd.readouterr() == ("", "")
    monkeypatch.setenv("SPARSA_PROGRESS", "1")
    slow_solve()
    out, err = capfd.readouterr()
    assert (out, "/8 digits" in err, err.endswith("  \r")) == ("", True, True)
    thread = threading.Thread(target=slow_solve)
    thread.start()
    thread.join()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("setting", ["", "1"])
def test_work_goes_on_without_a_stream_to_draw_on(setting, monkeypatch):
    monkeypatch.setenv("SPARSA_PROGRESS", setting)
    closed = io.StringIO()
    closed.close()
    for stream in (None, closed):
        monkeypatch.setattr(sys, "stderr", stream)
        assert slow_solve().all()


def percentages_while_reading(path):
    script = """
        sparsa._support.progress._QUIET_SECONDS = sparsa._support.progress._REDRAW_SECONDS = 0
        sparsa.read(sys.argv[1])
    """
    with Terminal(script, path) as terminal:
        assert (terminal.finish(), terminal.screen()) == (0, [])
    return [int(each) for each in re.findall(r"reading \[[#-]+\] +(\d+)%", terminal.text)]


def test_reading_gzipped_text(tmp_path, rng):
    lines = "".join(f"{i} {j} 1\n" for i, j in rng.integers(1, 10, (1 << 17, 2)))
    member = gzip.compress(lines.encode(), 1)
    # The core looks up ten times a second, so the file grows until it takes that long.
    for copies in (32, 128, 512):
        header = f"%%MatrixMarket matrix coordinate real general\n9 9 {copies << 17}\n"
        (tmp_path / "a.gz").write_bytes(gzip.compress(header.encode()) + copies * member)
        if seen := percentages_while_reading(tmp_path / "a.gz"):
            break
    assert seen and seen == sorted(seen) and seen[0] < 100


@pytest.mark.parametrize("name", ["a.npz", "a.tar.gz"])
def test_reading_the_packages_own_formats(name, tmp_path, rng):
    matrix = poisson(120)
    matrix.data = rng.random(matrix.nnz)
    sparsa.write(tmp_path / "a.npz", matrix)
    sparsa.write(tmp_path / "a.mtx", matrix)
    write_archive(tmp_path / "a.tar.gz", {"a/a.mtx": (tmp_path / "a.mtx").read_bytes()})
    seen = percentages_while_reading(tmp_path / name)
    assert seen == sorted(seen) and any(10 < each < 90 for each in seen)


@pytest.mark.parametrize(
    ("residual", "digits", "filled"),
    [
        (1e-4, "4.0", 0.5),
        (1.1e-8, "7.9", 0.99),
        (0, "8.0", 1),
        (50, "0.0", 0),
        (math.nan, "0.0", 0),
    ],
)
def test_the_gauge_counts_digits(residual, digits, filled, capsys, monkeypatch):
    monkeypatch.setenv("SPARSA_PROGRESS", "1")
    progress.Bar().show("solving", iterations=1234, residual=residual, target=1e-8)
    gauge, rest = re.fullmatch(r"\rsolving \[(.*)\] (.*)", capsys.readouterr().err).groups()
    assert rest.startswith(f"{digits}/8 digits  iteration 1,234  residual {residual:.1e}")
    assert gauge.count("#") == int(filled * len(gauge))


def test_a_narrow_terminal_gets_a_short_line():
    script = "sparsa._support.progress.Bar().show('solving', 0, 0, 5, 1e-3, 1e-8)"
    with Terminal(script, columns=30, SPARSA_PROGRESS="1") as terminal:
        terminal.finish()
    assert terminal.screen() == ["solving  3.0/8 digits  iter"]
