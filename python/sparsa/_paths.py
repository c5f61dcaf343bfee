"""Where the package keeps the C and C++ library."""

import os

from . import _core

# An editable install keeps the Python files apart from all that was built.
_PACKAGE = os.path.dirname(os.path.abspath(_core.__file__))


def library_path() -> str:
    """Return the shared library's file, as ctypes, cffi and linkers take it.

    In an installed package its folder also holds `cmake/sparsa`, for CMake's `sparsa_DIR`, and
    `pkgconfig`, for `PKG_CONFIG_PATH`.
    """
    name = "libsparsa.so." + _core.version.partition(".")[0]
    installed = os.path.join(_PACKAGE, "lib", name)
    if os.path.exists(installed):
        return installed
    return os.path.normpath(os.path.join(_PACKAGE, "..", "..", "lib", name))  # a build tree


def include_path() -> str:
    """Return the folder for a compiler's `-I`, which holds `sparsa/sparsa.h` and the rest."""
    return os.path.join(_PACKAGE, "include")
