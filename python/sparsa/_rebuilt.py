"""Copies and pickles of objects that hold a set-up."""

from __future__ import annotations

from typing import Any

from ._runtime.device import device_for_pickle, device_word


class Rebuilt:
    """A copy or a pickle holds the constructor's arguments, and is set up anew from them.

    So it shares nothing that changes, and opens on any machine and in any later release.
    """

    def _arguments(self) -> dict[str, Any]:
        """By name, with the matrix as it is now."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        arguments = dict(self._arguments())
        if "device" in arguments:
            arguments["device"] = device_word(arguments["device"])
        attributes = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return {"arguments": arguments, "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        arguments = dict(state["arguments"])
        if (device := arguments.get("device", "auto")) != "auto":
            arguments["device"] = device_for_pickle(device)
        # A user's subclass may take other arguments.
        ours: Any = next(each for each in type(self).__mro__ if Rebuilt in each.__bases__)
        ours.__init__(self, **arguments)
        vars(self).update(state["attributes"])
