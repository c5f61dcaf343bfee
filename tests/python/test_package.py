"""The package as a whole: what it ships, what it loads, and life beside PyTorch and CuPy.

scripts/check-package also runs this file against the repaired wheel.
"""

import importlib.metadata
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

import sparsa
from support import ROOT, run_python

LIBRARY = Path(sparsa.library_path())
PRELUDE = """
import os, sys
import numpy as np

def mapped(name):
    lines = open("/proc/self/maps").read().splitlines()
    return sorted({line.split(None, 5)[5] for line in lines if name in line})

def solves(device):
    import sparsa
    A = sparsa.gallery.poisson((150, 150))
    b = np.ones(A.shape[0])
    return np.linalg.norm(b - A @ sparsa.solve(A, b, device=device)) <= 1e-8 * np.linalg.norm(b)

def thread_count():
    return len(os.listdir("/proc/self/task"))

def call_cusparse():
    import sparsa
    A = sparsa.Csr([[1.0, 2.0], [0.0, 3.0]]).to("cuda")
    assert sparsa.spmv(A, np.ones(2), algorithm="vendor").tolist() == [3, 3]

def call_cublas():
    import sparsa
    a = sparsa.Dense(np.ones((64, 64)), device="cuda")
    assert (np.asarray(sparsa.gemm(a, a)) == 64).all()
"""


def printed_by(script, *arguments, **variables):
    result = run_python("-c", PRELUDE + textwrap.dedent(script), *arguments, **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run(*command, **variables):
    environment = {**os.environ, **variables}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the path")


def require(package):
    if not importlib.util.find_spec(package):
        pytest.skip(f"{package} is not installed")


@pytest.fixture
def installed():
    if Path(sparsa.include_path()).parent not in LIBRARY.parents:
        pytest.skip("a build tree has no CMake package or pkg-config file")


def test_import_loads_no_cuda_and_no_optional_package():
    loaded = printed_by("import sparsa; print(*sys.modules, *mapped('.so'))").split()
    assert str(LIBRARY.resolve()) in loaded
    assert not re.findall(r"libsparsa_cuda|libcu(?:da|sparse|blas|dss)|libnv", " ".join(loaded))
    assert not {"scipy", "cupy", "matplotlib", "torch", "jax", "nvidia"} & set(loaded)


def test_type_hints_and_every_header_are_shipped():
    package = Path(sparsa.__file__).parent
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    assert set(os.listdir(f"{sparsa.include_path()}/sparsa")) == set(
        os.listdir(ROOT / "include/sparsa")
    )


def test_the_cuda_layer_loads_with_or_without_a_driver():
    if not LIBRARY.with_name("libsparsa_cuda.so").exists():
        with pytest.raises(sparsa.DeviceError, match="the CUDA layer is missing"):
            sparsa.Vector([1], device="cuda")
        pytest.skip("this build has no CUDA layer")
    assert printed_by("import sparsa; sparsa.devices(); print(*mapped('libsparsa_cuda'))").strip()
    assert "CUDA layer" not in sparsa.why_no_gpu()


def test_a_driver_without_nvcc_is_told_what_it_gets(tmp_path):
    for name, banner in {"nvidia-smi": "", "nvcc": "release 12.4"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho {banner}\n")
        (tmp_path / name).chmod(0o755)
    options = ["-DSPARSA_CUDA=AUTO", f"-DCMAKE_CUDA_COMPILER={tmp_path}/nvcc"]
    script = ROOT / "cuda/CMakeLists.txt"
    said = run(tool("cmake"), *options, "-P", script, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert "Warning" in said and "will not use the GPU" in " ".join(said.split())


def compile_and_run_c(tmp_path, *flags):
    program = tmp_path / "solve"
    run(
        tool("cc"), ROOT / "examples/solve.c", *flags, f"-Wl,-rpath,{LIBRARY.parent}", "-o", program
    )
    assert "x = 1 2 3 4 5\n" in run(program)


def test_a_c_program_from_the_two_paths(tmp_path):
    compile_and_run_c(tmp_path, f"-I{sparsa.include_path()}", sparsa.library_path())


def test_a_c_program_by_pkg_config(installed, tmp_path):
    folder = str(LIBRARY.parent / "pkgconfig")
    flags = run(tool("pkg-config"), "--cflags", "--libs", "sparsa", PKG_CONFIG_PATH=folder)
    compile_and_run_c(tmp_path, *shlex.split(flags))


def test_a_cmake_project_in_c_and_cpp(installed, tmp_path):
    cmake, package = tool("cmake"), LIBRARY.parent / "cmake/sparsa"
    generator = [] if shutil.which("make") else ["-GNinja"]
    run(cmake, "-S", ROOT / "examples", "-B", tmp_path, f"-Dsparsa_DIR={package}", *generator)
    run(cmake, "--build", tmp_path, "--target", "solve_c", "solve_cpp")
    assert "x = 1 2 3 4 5\n" in run(tmp_path / "solve_c")
    said = run(tmp_path / "solve_cpp", ROOT / "data/poisson2d.mtx")
    assert float(re.search(r"\|x - 1\| = (\S+)", said)[1]) < 1e-5


@pytest.mark.parametrize("order", ["sparsa, torch", "torch, sparsa"])
def test_openmp_beside_torchs(order):
    require("torch")
    script = f"""
        import {order}
        def sums():
            return torch.ones(1 << 20).cos().sum().item() > 5e5

        threads = torch.get_num_threads()
        assert sums()
        running = thread_count()
        assert all(solves("cpu") and sums() for _ in range(2))
        assert thread_count() == running, "a second team would spin against the first"
        assert torch.get_num_threads() == threads
        if os.fork() == 0:
            torch.set_num_threads(1)  # as a DataLoader's worker does
            os._exit(0 if solves("cpu") and sums() else 1)
        print(os.wait()[1])
    """
    assert printed_by(script, OMP_NUM_THREADS="2") == "0\n"


def test_an_openmp_runtime_that_comes_later_lends_its_threads(tmp_path):
    """A copy under another name is what PyTorch's runtime is to a wheel's."""
    script = """
        import ctypes, shutil, sparsa
        if not mapped("libgomp"):
            sys.exit(print("not GCC's"))
        later = ctypes.CDLL(shutil.copy(mapped("libgomp")[0], sys.argv[1]), ctypes.RTLD_GLOBAL)
        later.omp_set_num_threads(2)
        later.GOMP_parallel(ctypes.CDLL(None).getpid, None, 0, 0)
        print(thread_count(), solves("cpu"), thread_count())
    """
    printed = printed_by(script, tmp_path, OMP_NUM_THREADS="3", OPENBLAS_NUM_THREADS="1")
    if printed == "not GCC's\n":
        pytest.skip("this build does not use GCC's OpenMP runtime")
    assert printed == "2 True 2\n"


@pytest.mark.parametrize("parent", ["torch", "nothing"])
def test_a_forked_child_may_be_the_first_to_import(parent):
    """PyTorch's runtime then takes sparsa's calls too, but its threads have stayed behind."""
    if parent == "torch":
        require("torch")
    script = """
        if sys.argv[1] == "torch":
            import torch
            torch.ones(1 << 20).cos().sum()
        if os.fork() == 0:
            import signal
            signal.alarm(60)
            print(solves("cpu"), thread_count(), flush=True)
            os._exit(0)
        os.wait()
    """
    printed = printed_by(script, parent, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")
    assert printed.split() == ["True", "1" if parent == "torch" else "2"]


THEIR_PRODUCTS = {
    "torch": """
        import torch
        dense = torch.ones(64, 64, device="cuda")
        assert (dense.to_sparse_csr() @ dense == 64).all() and (dense @ dense == 64).all()
    """,
    "cupy": """
        import cupy, cupyx.scipy.sparse
        dense = cupy.ones((64, 64))
        sparse = cupyx.scipy.sparse.csr_matrix(dense)
        assert (sparse @ dense == 64).all() and (dense @ dense == 64).all()
    """,
}


@pytest.mark.parametrize("sparsa_first", [True, False])
@pytest.mark.parametrize("other", THEIR_PRODUCTS)
def test_nvidias_libraries_are_shared(other, sparsa_first, cuda):
    require(other)
    steps = ["call_cusparse(); call_cublas(); assert solves('cuda')"]
    steps.insert(int(sparsa_first), textwrap.dedent(THEIR_PRODUCTS[other]))
    count = "print(len(mapped('libcusparse.so')), len(mapped('libcublas.so')))"
    assert printed_by("\n".join([*steps, *steps, count])) == "1 1\n"


def test_nvidias_wheels_come_before_a_toolkit(cuda):
    try:
        wheel = importlib.metadata.distribution("nvidia-cusparse")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("the extra cuda is not installed")
    script = """
        call_cusparse(), call_cublas()
        print(*mapped("libcusparse"), *mapped("libcublas"), *mapped("libnvJitLink"), sep="\\n")
    """
    folders = {Path(file).parent for file in printed_by(script).splitlines()}
    assert folders == {Path(wheel.locate_file("nvidia/cu13/lib")).resolve()}


def test_without_nvidias_libraries_it_solves_and_names_the_extra(cuda, tmp_path):
    (tmp_path / "absent.c").write_text("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <string.h>
        void* dlopen(const char* file, int mode) {
          void* (*real)(const char*, int) = dlsym(RTLD_NEXT, "dlopen");
          const int hidden = file && (strstr(file, "libcusparse") || strstr(file, "libcublas"));
          return real(hidden ? "/no/such/library" : file, mode);
        }""")
    run(tool("cc"), "-shared", "-fPIC", tmp_path / "absent.c", "-ldl", "-o", tmp_path / "absent.so")
    script = """
        import sparsa
        for call in (call_cusparse, call_cublas):
            try:
                call()
            except sparsa.DeviceError as error:
                print(error)
        assert solves("cuda")
    """
    said = printed_by(script, LD_PRELOAD=str(tmp_path / "absent.so"))
    assert said.count("pip install 'sparsa[cuda]'") == 2
