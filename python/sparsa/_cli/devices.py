"""List the devices with their drivers, and say why any cannot be used."""

from __future__ import annotations

import argparse

from .. import _core, devices, why_no_gpu
from .._runtime.device import CPU
from .._support.text import table
from .output import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the common ones."""


def run(arguments: argparse.Namespace) -> Result:
    rows = [("cpu", _core.description(CPU), "", ""), *_core.survey_gpus()]
    offered = devices()
    listed = [
        {"name": name, "description": text, "driver": driver or None, "problem": problem or None}
        for name, text, driver, problem in rows
    ]
    return {
        "devices": [each for each in listed if each["name"] in offered],
        "others": [each for each in listed if each["name"] not in offered],
        "why_no_gpu": why_no_gpu() or None,
    }


def _line(device: Result, offered: bool) -> tuple[str, str]:
    note = f"cannot be used: {device['problem']}" if device["problem"] else "used only by name"
    parts = (device["description"], device["driver"], None if offered else note)
    return device["name"], "; ".join(filter(None, parts))


def describe(result: Result) -> str:
    rows = [_line(each, key == "devices") for key in ("devices", "others") for each in result[key]]
    if result["why_no_gpu"]:
        rows.append(("no GPU", result["why_no_gpu"]))
    return table(rows)
