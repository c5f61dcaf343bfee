"""What only the Vulkan layer does. Each case has a process, since a layer starts once."""

import json
import os
import pickle
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest

import sparsa
from support import ROOT, run_python

SOLVES = """
    import os, numpy as np, sparsa

    def solves(device="vulkan", **options):
        A = sparsa.gallery.poisson((40, 40))
        x = np.random.default_rng(0).standard_normal(1600)
        options = options or {"preconditioner": "jacobi"}
        found = sparsa.solve(A, A @ x, device=device, rtol=1e-12, **options)
        assert abs(found - x).max() < 1e-8
        return found

    def refusal(call):
        try:
            call()
        except (sparsa.DeviceError, MemoryError) as error:
            return f"{type(error).__name__}: {error}"
"""


def printed_by(script, **variables):
    done = run_python("-c", textwrap.dedent(SOLVES) + textwrap.dedent(script), **variables)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.fixture(scope="module")
def vulkan(gpu):
    if not gpu.startswith("vulkan"):
        pytest.skip("the GPU under test is not Vulkan's; set SPARSA_TEST_GPU=vulkan")
    return gpu


@pytest.fixture(scope="module")
def mock(vulkan, tmp_path_factory):
    """The variables under which tests/layer/loader.c is the loader, and there is no CUDA."""
    folder = tmp_path_factory.mktemp("loader")
    command = ["cc", "-shared", "-fPIC", ROOT / "tests/layer/loader.c", "-o", "libvulkan.so.1"]
    if subprocess.run(command, cwd=folder, check=False).returncode != 0:
        pytest.skip("Vulkan's headers are not installed")
    mapped = Path("/proc/self/maps").read_text().split()
    return {
        "REAL_LOADER": next(each for each in mapped if "/libvulkan.so" in each),
        "LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', folder)}",
        "SPARSA_CUDA_LAYER": str(folder / "absent"),
    }


def test_auto_takes_a_real_gpu_and_never_a_software_driver(mock, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    script = "print(sparsa.devices()[1:2], sparsa.why_no_gpu())"
    assert printed_by(script, **mock, PRETEND="hardware") == ["['vulkan:0'] "]
    (hidden,) = printed_by(script, **mock, PRETEND="hardware", CUDA_VISIBLE_DEVICES="")
    assert hidden.startswith("[]") and "CUDA_VISIBLE_DEVICES" in hidden
    listed, chosen = printed_by(
        f"{script}; solves(); print(sparsa.Vector([1], device='auto').device)",
        **mock,
        PRETEND="software",
    )
    assert listed.startswith("[]") and listed.endswith("is a software driver") and chosen == "cpu"


@pytest.mark.parametrize(
    ("lack", "words"), [("no_doubles", "no double precision"), ("old", "Vulkan 1.3")]
)
def test_a_device_that_lacks_something_is_refused_by_name(lack, words, mock, vulkan):
    model = sparsa.device_properties(vulkan).model
    variables = {**mock, "PRETEND": f"hardware,{lack}"}
    refused, listed = printed_by("print(refusal(solves)); print(sparsa.devices())", **variables)
    assert refused.startswith("DeviceError") and model in refused and words in refused
    assert listed == "['cpu']"
    others = json.loads(run_python("-m", "sparsa", "devices", "--json", **variables).stdout)[
        "others"
    ]
    row = next(each for each in others if each["name"] == vulkan)
    assert model in row["description"] and row["driver"] and words in row["problem"]


def test_a_software_driver_does_not_stand_in_for_a_gpu_that_is_refused(mock):
    script = "print(refusal(solves)); solves('vulkan:1')"
    (refused,) = printed_by(script, **mock, PRETEND="hardware,no_doubles,twice,then_a_soft_one")
    assert "vulkan:0" in refused and "no double precision" in refused


def test_a_gpu_with_two_drivers_is_offered_once_and_reached_by_both(mock, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    script = """
        print(sparsa.devices())
        print(np.asarray(sparsa.Vector([1, 2], device="vulkan:0").to("vulkan:1")))
    """
    assert printed_by(script, **mock, PRETEND="hardware,twice") == [
        "['cpu', 'vulkan:0']",
        "[1. 2.]",
    ]


def test_auto_passes_over_a_gpu_that_does_not_open(mock, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    script = "print(sparsa.Vector([1], device='auto').device, sparsa.why_no_gpu())"
    (printed,) = printed_by(script, **mock, PRETEND="hardware", FAIL="opening")
    assert printed.startswith("cpu") and "while opening a device" in printed


def test_a_pickle_does_not_open_on_a_software_driver(mock, vulkan):
    stored = pickle.dumps(sparsa.Vector([1], device=vulkan))
    script = f"""
        import pickle, warnings
        with warnings.catch_warnings(record=True) as said:
            print(pickle.loads({stored!r}).device, len(said))
    """
    assert printed_by(script, **mock, PRETEND="software") == ["cpu 1"]


def test_no_driver_is_a_reason(vulkan):
    (refused,) = printed_by(
        "print(refusal(solves))", VK_DRIVER_FILES="absent", VK_ICD_FILENAMES="absent"
    )
    assert "no Vulkan driver" in refused


def test_small_limits_change_no_bit(mock):
    script = """
        import hashlib
        answers = solves(preconditioner="amg"), solves(method="direct")
        print(hashlib.sha256(np.stack(answers)).hexdigest())
    """
    assert printed_by(script, **mock, PRETEND="least_limits") == printed_by(script)


@pytest.mark.parametrize("lack", ["memory", "budget"])
def test_running_out_of_memory_loses_nothing(lack, mock):
    script = f"""
        os.environ["FAIL"] = "{lack}"
        print(refusal(solves))
        del os.environ["FAIL"]
        kept = sparsa.Vector([1, 2], device="vulkan")
        os.environ["FAIL"] = "{lack}"
        print(refusal(lambda: sparsa.Vector.zeros(10**7, device="vulkan")))
        del os.environ["FAIL"]
        solves()
        print(np.asarray(kept), sparsa.memory_in_use("vulkan"))
    """
    opening, allocating, after = printed_by(script, **mock)
    assert opening.startswith("MemoryError") and allocating.startswith("MemoryError")
    assert "80000000 bytes on vulkan:0" in allocating and after == "[1. 2.] 16"


@pytest.mark.parametrize("when", ["submit", "wait"])
def test_a_lost_device_is_an_error_and_the_cpu_goes_on(when, mock):
    script = f"""
        A = sparsa.gallery.poisson((40, 40))
        solver = sparsa.Solver(A, device="vulkan", preconditioner="jacobi")
        solver.solve(np.ones(1600))
        os.environ["FAIL"] = "{when}"
        print(refusal(lambda: solver.solve(np.arange(1600.0))))
        del os.environ["FAIL"], solver
        print(refusal(solves))
        solves("cpu")
    """
    first, later = printed_by(script, **mock)
    assert first.startswith("DeviceError") and "device was lost" in first and later == first


def test_the_cache_is_filled_and_survives_damage(vulkan, tmp_path):
    script = "print(solves().tobytes().hex())"
    cold = printed_by(script, SPARSA_CACHE_DIR=str(tmp_path))
    entries = {path: path.read_bytes() for path in tmp_path.glob("vulkan/*/*")}
    assert len(entries) > 5
    assert printed_by(script, SPARSA_CACHE_DIR=str(tmp_path)) == cold
    for path, content in entries.items():
        path.write_bytes(content[:-3])
    assert printed_by(script, SPARSA_CACHE_DIR=str(tmp_path)) == cold
    assert all(path.read_bytes() != content[:-3] for path, content in entries.items())
    # A file where the folder should be.
    assert printed_by(script, SPARSA_CACHE_DIR=str(next(iter(entries)))) == cold


def test_a_forked_child_is_refused_and_ends_cleanly(vulkan, monkeypatch):
    # At exit, Khronos's validation waits for a thread that a child does not have.
    monkeypatch.delenv("VK_INSTANCE_LAYERS", raising=False)
    script = """
        import sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        kept = sparsa.Vector([1, 2], device="vulkan")
        if os.fork() == 0:
            print(refusal(solves))
            solves("cpu")
            sys.exit()
        assert os.wait()[1] == 0
        solves()
    """
    (refused,) = printed_by(script)
    assert "Vulkan cannot be used in a process forked" in refused


def test_narrower_subgroups_give_the_same_answers(vulkan):
    if not sparsa.device_properties(vulkan).model.startswith("llvmpipe"):
        pytest.skip("only lavapipe's subgroups can be narrowed")
    script = "solves(preconditioner='amg'); print(sparsa.device_properties('vulkan').model)"
    assert "128 bits" in printed_by(script, LP_NATIVE_VECTOR_WIDTH="128")[0]


def test_arrays_are_copied_and_never_lent(vulkan):
    x = sparsa.Vector([1, 2], device=vulkan)
    assert x.__dlpack_device__()[0] == 7 and not hasattr(x, "__cuda_array_interface__")
    with pytest.raises(BufferError, match="Vulkan's memory"):
        x.__dlpack__()
    again = pickle.loads(pickle.dumps(x))
    assert again.device == vulkan and np.asarray(again).tolist() == [1, 2]
    for other in sparsa.devices():
        assert np.asarray(x.to(other).to(vulkan)).tolist() == [1, 2]
    with pytest.raises(sparsa.DeviceError, match="CUDA code"):
        sparsa.Module.from_file(ROOT / "tests/kernels.ptx", vulkan)
