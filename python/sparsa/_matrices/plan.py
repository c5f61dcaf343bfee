"""What the plans of sums and products share."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._runtime.device import device_name
from .sparse import Csr


def plan_arguments(operands: list[_core.Csr]) -> dict[str, Any]:
    return {name: Csr._adopt(each) for name, each in zip("ABC", operands, strict=False)}


def plan_text(kind: str, sign: str, operands: list[_core.Csr]) -> str:
    shapes = f" {sign} ".join("{} x {}".format(*Csr._adopt(each).shape) for each in operands)
    return f"<sparsa.{kind} {shapes}, on {device_name(operands[0].device)}>"
