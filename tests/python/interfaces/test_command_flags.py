"""Whatever its flags, the `sparsa` command gives a result or one clear line."""

import argparse
import contextlib
import io
import json
import os
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparsa
from sparsa._cli import COMMANDS, main
from support import poisson

# No word holds a slash, so nothing outside the test's folder is named.
NUMBERS = "0 1 2 3 -1 0.5 1e-400 1e400 nan inf -inf 1+2j nanj 1,5 0x10 \u0663 9223372036854775808"
NAMES = "auto none cg direct amg ic lobpcg largest constant single keep cpu cuda:99 cuda:-1 vendor"
FILES = "a.mtx b.mtx wide.mtx empty.mtx absent.mtx x.mtx x.npz x.npy x.txt . .. - --"
LETTERS = st.characters(codec="utf-8", exclude_characters="/\0", exclude_categories=["Nd"])
WORDS = st.sampled_from(f"{NUMBERS} {NAMES} {FILES} \udcff".split()) | st.text(LETTERS, max_size=6)
OPERANDS = {"devices": [], "convert": ["a.mtx", "x.mtx"]}


def flags_of(name):
    parser = argparse.ArgumentParser(add_help=False)
    COMMANDS[name].add_arguments(parser)
    return [flag for action in parser._actions for flag in action.option_strings]


@st.composite
def lines(draw, name):
    usual = OPERANDS.get(name, ["a.mtx"])
    words = [name, *(draw(st.just(each) | st.just(each) | WORDS) for each in usual)]
    for flag in draw(st.lists(st.sampled_from([*flags_of(name), "--json", "--x"]), max_size=3)):
        value = draw(WORDS)
        words += draw(st.sampled_from([[f"{flag}={value}"], [flag, value], [flag]]))
    return words


@contextlib.contextmanager
def new_folder():
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            sparsa.write("a.mtx", poisson(3))
            sparsa.write("b.mtx", np.arange(9.0))
            sparsa.write("wide.mtx", np.ones((2, 3)))
            sparsa.write("empty.mtx", np.ones((0, 0)))
            yield
        finally:
            os.chdir(before)


@pytest.mark.parametrize("name", COMMANDS)
@settings(max_examples=60)
@given(data=st.data())
def test_any_flags_give_a_result_or_one_line(name, data):
    words = data.draw(lines(name))
    out, err = io.StringIO(), io.StringIO()
    with new_folder(), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        before = sorted(os.listdir())
        try:
            status = main(words)
        except SystemExit as end:  # after -h
            assert end.code == 0 and out.getvalue().startswith("usage")
            return
        assert status != 2 or sorted(os.listdir()) == before
    if status == 2:
        message = err.getvalue().splitlines()[-1]
        assert message.startswith("sparsa: ") and message.isprintable() and " " in message[8:]
        assert "codec" not in message and "incompatible function" not in message
        assert "error" in json.loads(out.getvalue()) if "--json" in words else not out.getvalue()
    else:
        assert status in (0, 1) and out.getvalue() and not err.getvalue()


@pytest.mark.parametrize("command", ["info", "solve", "eigen"])
def test_a_files_name_is_printed_as_text(capsys, tmp_path, command):
    path = tmp_path / "a\x1b[31m\nforged.mtx"
    sparsa.write(path, poisson(3))
    assert main([command, str(path)]) == 0
    assert "a\\x1b[31m\\nforged.mtx" in capsys.readouterr().out


@pytest.mark.filterwarnings("error:Glyph")
def test_a_name_that_the_font_lacks_is_plotted_quietly(tmp_path):
    pytest.importorskip("matplotlib")
    sparsa.write(tmp_path / "\u77e9\u9635.mtx", poisson(3))
    assert (
        main(["info", str(tmp_path / "\u77e9\u9635.mtx"), "--plot", str(tmp_path / "a.png")]) == 0
    )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_stray_carriage_return_is_shown(capsys):
    assert main(["info", "a.mtx\r"]) == 2
    assert "cannot read a.mtx\\r: No such file" in capsys.readouterr().err
