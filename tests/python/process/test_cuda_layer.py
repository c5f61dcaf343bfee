"""The CUDA layer and what surrounds it: contexts, kinds of GPU, and absent libraries."""

import os
import re
import shutil
import subprocess
import textwrap

import pytest

import sparsa
from support import ROOT, run_python


def printed_by(*parts, **variables):
    result = run_python("-c", "\n".join(map(textwrap.dedent, parts)), **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run(tool, *arguments, **options):
    command = [shutil.which(tool) or pytest.skip(f"{tool} is not on the path"), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


CONTEXTS = """
    import ctypes
    import numpy as np, sparsa

    def driver(name, *arguments):
        assert getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments) == 0, name

    # Large enough to be uploaded through pinned memory.
    A = sparsa.gallery.poisson((800, 800))
    right = 1.5 + np.sin(np.arange(800**2))
    b = A @ right

    def check(solver):
        assert abs(solver.solve(b) - right).max() < 1e-4

    def work():
        check(solver := sparsa.Solver(A, device="cuda", rtol=1e-12))
        # A product with long rows asks for more than the usual shared memory.
        full = sparsa.Csr(np.ones((8, 2000))).to("cuda")
        assert sparsa.norm(sparsa.Csr(np.ones((8, 8))) @ full, "max") == 8
        assert np.allclose(sparsa.spmv(A.to("cuda"), right, algorithm="vendor"), b)
        ones = sparsa.Dense(np.ones((64, 64)), device="cuda")
        assert (np.asarray(sparsa.gemm(ones, ones)) == 64).all()
        stream, pinned = sparsa.Stream("cuda"), sparsa.Buffer.pinned(3, device="cuda")
        sparsa._core.wait_for_stream(0, stream.handle)
        stream.copy(sparsa.Vector([1, 2, 3], device="cuda"), pinned)
        (event := sparsa.Event(stream)).synchronize()
        assert np.asarray(pinned).tolist() == [1, 2, 3]
        return solver, stream, event, pinned
"""


def test_work_goes_on_after_a_reset_of_the_device(cuda):
    script = """
        before = work()
        driver("cuDevicePrimaryCtxReset_v2", 0)
        after = work()
        check(before[0])  # Its memory is the pool's, which a reset leaves alone.
        del before
        check(after[0])
        after[1].copy(sparsa.Vector([4, 5, 6], device="cuda"), after[3])
        after[1].synchronize()
        print(np.asarray(after[3]).tolist())
        driver("cuDevicePrimaryCtxReset_v2", 0)
    """
    assert printed_by(CONTEXTS, script, OMP_NUM_THREADS="2") == "[4.0, 5.0, 6.0]\n"


def test_work_in_the_callers_own_contexts(cuda):
    script = """
        driver("cuInit", 0)
        for _ in range(2):
            own, current = ctypes.c_void_p(), ctypes.c_void_p()
            driver("cuCtxCreate_v2", ctypes.byref(own), 0, 0)
            work()
            driver("cuCtxGetCurrent", ctypes.byref(current))
            print(current.value == own.value)
            driver("cuCtxDestroy_v2", own)
            work()
    """
    assert printed_by(CONTEXTS, script, OMP_NUM_THREADS="2").split() == ["True", "True"]


@pytest.fixture(scope="module")
def small_layer(tmp_path_factory):
    """Builds tests/layer/launches.cu for one architecture, and returns what it prints."""
    folder, cuda = tmp_path_factory.mktemp("layer"), ROOT / "cuda"
    flags = [
        "-std=c++20",
        *(f"-I{each}" for each in (cuda, ROOT / "gpu", ROOT / "gpu/include", ROOT / "src", folder)),
    ]
    (folder / "machine_code.hpp").write_text("#define SPARSA_MACHINE_CODE\n")
    names = ["execution", "registry", "runtime", "streams"]
    run("nvcc", *flags, "-c", *(cuda / f"runtime/{name}.cpp" for name in names), cwd=folder)

    def build_and_run(architecture):
        files = [ROOT / "tests/layer/launches.cu", cuda / "runtime/images.cu"]
        files += [f"{name}.o" for name in names]
        run("nvcc", *flags, f"-gencode={architecture}", *files, "-o", "small", cwd=folder)
        return run(folder / "small")

    return build_and_run


def test_the_layer_says_when_it_sees_no_gpu(small_layer, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert re.search(
        "no NVIDIA driver|shows no GPU",
        small_layer("arch=compute_90,code=compute_90"),
    )


@pytest.mark.parametrize(("ptx", "order"), [(80, "in turn"), (90, "overlapping")])
def test_only_code_that_waits_is_launched_early(ptx, order, cuda, small_layer):
    if sparsa.device_properties(cuda).compute_capability < 90:
        pytest.skip("this GPU has no dependent launch")
    printed = small_layer(f"arch=compute_{ptx},code=compute_{ptx}")
    assert printed == f"no context, {order}, counted 2\n"


def test_a_gpu_that_cannot_load_the_code_says_why(cuda, small_layer):
    capability = sparsa.device_properties(cuda).compute_capability
    other = 80 if capability >= 100 else 120
    printed = small_layer(f"arch=compute_{other},code=sm_{other}")
    assert "no code that the driver can load" in printed and f"CUDAARCHS={capability}" in printed


def test_auto_passes_over_a_gpu_that_cannot_be_used(tmp_path):
    (tmp_path / "layer.c").write_text("""
        #include "sparsa_backend.h"
        static const char* why(void) { return "no code for it"; }
        static int one(int* count) { *count = 1; return SPARSA_BACKEND_OK; }
        static int first(int* device) { *device = 0; return SPARSA_BACKEND_OK; }
        static int refuse(int device, struct sparsa_gpu_facts* facts) {
          return SPARSA_BACKEND_FAILED;
        }
        static const struct sparsa_backend all = {SPARSA_BACKEND_VERSION, why, one, first, refuse};
        const struct sparsa_backend* sparsa_backend_table(void) { return &all; }""")
    run("cc", "-shared", "-fPIC", f"-I{ROOT}/gpu/include", "layer.c", "-o", "so", cwd=tmp_path)
    script = """
        import numpy as np, sparsa
        A = sparsa.gallery.poisson((470, 470))  # large enough to repay starting a GPU
        print(sparsa.Solver(A, preconditioner="jacobi").report.device, sparsa.devices())
        print(sparsa.Vector([1], device="auto").device, sparsa.why_no_gpu())
        try:
            sparsa.solve(A, np.ones(470**2), device="cuda")
        except sparsa.DeviceError as error:
            print(error)
    """
    printed = printed_by(script, SPARSA_CUDA_LAYER=str(tmp_path / "so"), CUDA_VISIBLE_DEVICES="0")
    assert printed.splitlines() == [
        "cpu ['cpu']",
        "cpu no code for it; Vulkan is not tried, since CUDA_VISIBLE_DEVICES is set",
        "cuda:0 cannot be used: no code for it",
    ]


@pytest.fixture(scope="module")
def slow_layer(tmp_path_factory):
    """Has a GPU that it refuses, and prints how far its start has come, and on which thread."""
    folder = tmp_path_factory.mktemp("slow")
    (folder / "layer.c").write_text("""
        #define _GNU_SOURCE
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        #include "sparsa_backend.h"
        static int owner;
        static void unload(void) { if (getpid() == owner) dprintf(1, "unloaded\\n"); }
        static const char* why(void) { return "no code for it"; }
        static int one(int* count) {
          owner = getpid();
          atexit(unload);
          usleep(1000 * atoi(getenv("START_MS")));
          dprintf(1, gettid() == owner ? "foreground\\n" : "background\\n");
          *count = 1;
          return SPARSA_BACKEND_OK;
        }
        static int first(int* device) { *device = 0; return SPARSA_BACKEND_OK; }
        static int refuse(int device, struct sparsa_gpu_facts* facts) {
          return SPARSA_BACKEND_FAILED;
        }
        static const struct sparsa_backend all = {SPARSA_BACKEND_VERSION, why, one, first, refuse};
        const struct sparsa_backend* sparsa_backend_table(void) { return &all; }""")
    run("cc", "-shared", "-fPIC", f"-I{ROOT}/gpu/include", "layer.c", "-o", "so", cwd=folder)
    return str(folder / "so")


LARGE_SOLVES = """
    import os, sys, numpy as np, scipy.sparse as sp, sparsa
    A = sp.diags([1.0] * 5 + [1e3] + [1.0] * 5, range(-5, 6), (100_000, 100_000), format="csr")
    b = A @ np.ones(100_000)

    def solve(**options):
        assert abs(sparsa.solve(A, b, **options) - 1).max() < 1e-5
        print("solved", flush=True)

    def fork():
        if os.fork() == 0:
            sys.exit(sparsa.devices() != ["cpu"])
        assert os.wait()[1] == 0
"""


@pytest.mark.parametrize(
    ("script", "threads", "start_ms", "expected"),
    [
        ("solve()", 16, 0, "solved"),
        ("solve()", 2, 0, "foreground solved unloaded"),
        ("solve(method='cg')", 16, 0, "foreground solved unloaded"),
        ("sparsa.Solver(A)", 16, 0, "foreground unloaded"),
        ("solve(); solve(); solve()", 16, 2000, "solved solved background solved unloaded"),
        ("solve(); solve(); fork()", 16, 2000, "solved solved background unloaded"),
    ],
)
def test_many_threads_take_a_single_solve(script, threads, start_ms, expected, slow_layer):
    printed = printed_by(
        LARGE_SOLVES,
        script,
        SPARSA_CUDA_LAYER=slow_layer,
        START_MS=str(start_ms),
        OMP_NUM_THREADS=str(threads),
        OMP_WAIT_POLICY="passive",
    )
    # On a busy machine the start may end before the second solve does.
    assert printed.split() in (
        expected.split(),
        expected.replace("solved background", "background solved").split(),
    )


def test_the_third_large_solve_takes_the_gpu(cuda):
    script = "for _ in range(3): print(sparsa.solve(A, b, return_report=True)[1].device)"
    assert printed_by(LARGE_SOLVES, script, OMP_NUM_THREADS="16").split() == ["cpu", "cpu", cuda]


@pytest.mark.parametrize(
    ("present", "added"),
    [
        ("9.0 8.6", {80: 75}),
        ("7.5 12.0 12.0", {80: 75, 75: 75, 120: 90}),
        ("6.1 10.0", {80: 75, 100: 90}),
    ],
)
def test_a_build_adds_machine_code_for_the_machines_own_gpus(present, added, tmp_path):
    for name, lines in {"nvidia-smi": present, "nvcc": "sm_75 sm_86 sm_90 sm_100 sm_120"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nprintf '%s\\n' {lines}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "ask.cmake").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        include({ROOT}/cmake/Architectures.cmake)
        set(CMAKE_CUDA_COMPILER {tmp_path}/nvcc)
        sparsa_default_architectures(CMAKE_CUDA_ARCHITECTURES flags machine_code)
        sparsa_list_machine_code(machine_code)
        message("${{flags}} ${{machine_code}}")""")
    variables = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    flags, machine_code = run("cmake", "-P", tmp_path / "ask.cmake", env=variables).split()
    expected = [f"--generate-code=arch=compute_{ptx},code=sm_{sm}" for sm, ptx in added.items()]
    assert flags.split(";") == expected
    assert machine_code.split(";") == [*map(str, added), "90"]


def test_solvers_need_neither_cublas_nor_cusparse(device):
    script = f"""
        import numpy as np, sparsa
        from sparsa import linalg
        device = {device!r}
        A = sparsa.gallery.poisson((31, 30), device=device)
        dense, right = np.asarray(A.to_dense()), 1.5 + np.sin(np.arange(930))
        b, values = dense @ right, np.linalg.eigvalsh(dense)

        def check(found, expected):
            np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-4)

        def there(array):
            return sparsa.Vector(array, device=device)

        check(sparsa.solve(A, there(b), device=device), right)
        check(sparsa.Solver(A, device=device).solve(there((1 + 2j) * b)), (1 + 2j) * right)
        check(sparsa.Factorization(A).solve(there(b)), right)
        check(sparsa.lstsq(A, there(b), device=device, rtol=1e-12), right)
        for method in (linalg.cg, linalg.minres):
            check(method(A, there(b), x0=there(right / 2), rtol=1e-12)[0], right)
        check(sparsa.eigsh(A, 3, device=device)[0], values[:3])
        check(sparsa.eigsh(A, 3, sigma=0, device=device)[0], values[:3])
        check(sparsa.eigsh(A, 1, 2 * A @ A, which="largest", device=device)[0], 0.5 / values[0])
        check(abs(np.asarray(sparsa.eigs(A, 1, device=device)[0])), values[-1:])
        check(np.sort(np.asarray(sparsa.svds(A, 2, device=device)[1])), values[-2:])
        check(sparsa.dot(there(b), sparsa.axpy(2, there(b), sparsa.scal(3, there(b)))), 5 * b @ b)
        check(sparsa.nrm2(there(1e200 * b)), 1e200 * np.linalg.norm(b))
        try:
            sparsa.gemm(A.to_dense(), np.ones((930, 1)))
        except sparsa.DeviceError as error:
            print(error)
    """
    printed = printed_by(script, SPARSA_HIDE_LIBRARIES="cublas,cusparse")
    assert "sparsa[cuda]" in printed if device.startswith("cuda") else printed == ""
