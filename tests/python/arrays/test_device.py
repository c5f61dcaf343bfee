"""Properties, buffers, streams, events and modules."""

import pickle
import shutil
import subprocess
import time

import numpy as np
import pytest

import sparsa
from sparsa import Buffer, Event, LaunchConfig, Module, Stream
from support import ROOT, poisson, residual, run_python

PTX = ROOT / "tests" / "kernels.ptx"
A_WHILE = 30_000_000


@pytest.fixture(scope="module")
def kernels(cuda):
    return Module(PTX.read_text(), cuda)


@pytest.fixture(scope="module", params=["cubin", "fatbin"])
def compiled(request, tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not on the path")
    capability = sparsa.device_properties(sparsa.devices()[-1]).compute_capability or 90
    path = tmp_path_factory.mktemp("compiled") / f"kernels.{request.param}"
    command = ["nvcc", f"-{request.param}", f"-arch=sm_{capability}", PTX, "-o", path]
    subprocess.run(command, check=True)
    return path


def test_properties_and_memory(device):
    found = sparsa.device_properties(device)
    assert found.model and found.memory > 2**28 and found.processors >= 1
    assert (found.compute_capability > 0) == device.startswith("cuda")
    before = sparsa.memory_in_use(device)
    buffer = Buffer.zeros(1000, "uint32", device)
    sparsa.release_memory(device)
    sparsa.synchronize(device)
    assert sparsa.memory_in_use(device) == before + 4000
    assert not np.asarray(buffer).any()
    del buffer
    assert sparsa.memory_in_use(device) == before


@pytest.mark.parametrize("kind", ["int32", "int64", "uint32", "float32", "complex128"])
def test_a_buffer_keeps_its_type(device, kind):
    buffer = Buffer([3, 1, 2], kind, device)
    for each in (buffer, Buffer(buffer), buffer.to("cpu"), pickle.loads(pickle.dumps(buffer))):
        assert (type(each), each.dtype, np.asarray(each).tolist()) == (Buffer, kind, [3, 1, 2])
    assert str(buffer).startswith(f"<sparsa.Buffer (3,), {kind}, on {device}>\n[3")


def test_a_buffer_lends_its_memory_for_as_long_as_it_is_needed(device):
    pinned = Buffer.pinned(3, "uint32", device)
    lent = np.from_dlpack(pinned)
    sparsa.copy(Buffer([1, 2, 2**32 - 1], "uint32", device), pinned)
    del pinned
    assert (lent.dtype, lent.tolist()) == (np.uint32, [1, 2, 2**32 - 1])


def test_bad_buffers_and_copies_are_refused(device):
    with pytest.raises(TypeError, match="dtype must be one of"):
        Buffer.zeros(1, "int8", device)
    with pytest.raises(TypeError, match="float64, which does not convert to int32"):
        Buffer([1.5], "int32", device)
    with pytest.raises(ValueError, match=r"target must have shape \(2,\)"):
        Stream(device).copy([1.0, 2.0], Buffer.zeros(3, device=device))
    with pytest.raises(TypeError, match="target is written to"):
        sparsa.copy([1.0], [0.0])
    with pytest.raises(TypeError, match=r"event must be a sparsa\.Event"):
        Stream(device).wait(Stream(device))


def test_a_solve_between_copies_on_streams(device):
    matrix = poisson(8)
    up, down = Stream(device), Stream(device)
    given, found = Buffer.pinned(64, device=device), Buffer.pinned(64, device=device)
    b = Buffer.zeros(64, device=device)
    np.asarray(given)[:] = np.arange(64)
    start = Event(up)
    handles = {up.handle, down.handle, start.handle}
    assert handles == {0} if device == "cpu" else 0 not in handles
    assert len(handles) == 3 or not device.startswith("cuda")
    start.synchronize()
    time.sleep(0.02)
    up.copy(given, b)
    down.copy(sparsa.solve(matrix, b, device=device), found)
    assert 0.019 < Event(down).seconds_since(start) < 60
    assert down.done() and start.done()
    assert residual(matrix, found, np.arange(64)) < 1e-8


def test_launch_configs():
    config = LaunchConfig.covering([100, 7], (10, 2), shared_bytes=64)
    config = pickle.loads(pickle.dumps(config))
    assert (config.grid, config.block, config.shared_bytes) == ((10, 4, 1), (10, 2, 1), 64)
    assert LaunchConfig.covering(np.int64(1000)).grid == (4, 1, 1)
    with pytest.raises(ValueError, match="size must have 1, 2 or 3 axes"):
        LaunchConfig.covering((1, 2, 3, 4))
    with pytest.raises(TypeError, match="grid must be an integer"):
        LaunchConfig(1.5, 1)


def test_a_module_needs_a_gpu_and_an_image():
    with pytest.raises(sparsa.DeviceError, match="cannot run on the CPU"):
        Module.from_file(PTX, "cpu")
    with pytest.raises(TypeError, match="from_file"):
        Module(PTX, "cpu")
    with pytest.raises(FileNotFoundError):
        Module.from_file("absent.ptx", "cpu")


def test_a_compiled_image_loads_whole_and_never_in_part(device, compiled):
    image = compiled.read_bytes()
    for size in [*range(4, len(image), 97), len(image) - 1]:
        with pytest.raises(ValueError, match="truncated"):
            Module(image[:size], device)
    if not device.startswith("cuda"):
        with pytest.raises(sparsa.DeviceError, match="CUDA code"):
            Module(image, device)
        return
    x = sparsa.Vector([1.0, 2.0], device=device)
    Module.from_file(compiled, device).kernel("axpy").launch(LaunchConfig(1, 2), 2.0, x, x, 2)
    assert np.asarray(x).tolist() == [3, 6]


def test_scalars_take_their_parameters_width(cuda, kernels):
    x, cells = Buffer([1.0, 2.0], device=cuda), Buffer.zeros(2, "float32", cuda)
    axpy, config = kernels.kernel("axpy"), LaunchConfig.covering(2)
    assert (axpy.name, axpy.device, axpy.parameter_sizes) == ("axpy", cuda, (8, 8, 8, 4))
    axpy.launch(config, 1.0, x, x, 2)
    axpy.launch(config, np.float64(1), x, x, np.int32(2), stream=Stream(cuda))
    axpy.launch(config, np.float64(1).tobytes(), x, x, True)
    axpy.launch(config, 1.0, None, 2**64 - 1, -1)
    kernels.kernel("fill_late").launch(config, cells, 0.5, 0)
    assert (np.asarray(x).tolist(), np.asarray(cells).tolist()) == ([8, 8], [0.5, 0.5])


def test_bad_modules_and_launches_name_their_cause(cuda, kernels):
    with pytest.raises(ValueError, match=r"(?s)line \d+.*leap"):
        Module(PTX.read_text().replace("bar.sync 0", "leap"), cuda)
    with pytest.raises(ValueError, match=r'no kernel "apxy".*axpy'):
        kernels.kernel("apxy")
    x, axpy, config = Buffer([1.0], device=cuda), kernels.kernel("axpy"), LaunchConfig(1, 1)
    for error, words, arguments in [
        (TypeError, "takes 4 arguments, not 3", (config, 1.0, x, x)),
        (TypeError, "config must be", ((1, 1), 1.0, x, x, 1)),
        (TypeError, "argument 1 of axpy must be an array or", (config, 1.0, [1.0], x, 1)),
        (TypeError, "argument 3 of axpy is a Python complex", (config, 1.0, x, x, 1j)),
        (ValueError, "argument 0 of axpy has 4 bytes", (config, np.float32(1), x, x, 1)),
        (ValueError, "argument 2 of axpy is on cpu", (config, 1.0, x, np.ones(1), 1)),
        (ValueError, "argument 3 of axpy is 4294967296", (config, 1.0, x, x, 2**32)),
        (ValueError, "argument 3 of axpy is -2147483649", (config, 1.0, x, x, -(2**31) - 1)),
        (ValueError, "argument 1 of axpy is 1844", (config, 1.0, 2**64, x, 1)),
        (ValueError, "block.x is 2000", (LaunchConfig(1, 2000), 1.0, x, x, 1)),
    ]:
        with pytest.raises(error, match=words):
            axpy.launch(*arguments)
    assert np.asarray(x).tolist() == [1]


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_other_libraries_arrays_are_launched_on_in_their_streams_order(cuda, kernels, name):
    module = pytest.importorskip(name)
    if name == "cupy":
        side, where = module.cuda.Stream(non_blocking=True), {}
    else:
        side, where = module.cuda.stream(module.cuda.Stream()), {"device": cuda}
    fill, number = kernels.kernel("fill_late"), kernels.kernel("number")
    ours = Stream(cuda)
    with side:
        cells = module.zeros((2, 3, 4), dtype=module.int32, **where)
        number.launch(LaunchConfig.covering((4, 3, 2)), cells, 4, 3, 2)
        assert cells.ravel().tolist() == list(range(1, 25))
        with pytest.raises(ValueError, match="argument 0 of number has gaps"):
            number.launch(LaunchConfig(1, 1), cells[:, :, 1:], 1, 1, 1)

        raw = module.zeros(8, dtype=module.uint8, **where)
        for value in (1.0, 2.0):
            fill.launch(LaunchConfig(1, 2), raw, value, A_WHILE, stream=ours)
            assert raw.view(module.float32).tolist() == [value, value]

        # Their slow work first, and then ours.
        square = module.ones((4096, 4096), dtype=module.float64, **where)
        product, total = square @ square @ square, Buffer.zeros(1, device=cuda)
        kernels.kernel("axpy").launch(LaunchConfig(1, 1), 1.0, product[-1], total, 1, stream=ours)
        assert np.asarray(total).tolist() == [4096**2]

        buffer = Buffer.zeros(2, "float32", cuda)
        fill.launch(LaunchConfig(1, 2), buffer, 3.0, A_WHILE, stream=ours)
        assert module.from_dlpack(buffer).tolist() == [3, 3]


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_other_libraries_arrays_are_checked_on_the_default_stream(cuda, kernels, name):
    module = pytest.importorskip(name)
    axpy, config = kernels.kernel("axpy"), LaunchConfig(1, 4)
    x = module.arange(6, dtype=module.float64, **({"device": cuda} if name == "torch" else {}))
    y = module.zeros_like(x)
    axpy.launch(config, 2.0, x[2:], y[:4].reshape(2, 2).T, 4)
    assert y.tolist() == [4, 6, 8, 10, 0, 0]
    with pytest.raises(ValueError, match="argument 1 of axpy has gaps"):
        axpy.launch(config, 1.0, x[::2], y, 3)
    with pytest.raises(ValueError, match="argument 3 of axpy has 8 bytes"):
        axpy.launch(config, 1.0, x, y, x)


def test_a_process_may_fork_and_end_with_all_of_it_alive(device):
    ended = run_python(
        "-c",
        f"""
import os, sys, sparsa
stream = sparsa.Stream({device!r})
cells = sparsa.Buffer.zeros(1, "float32", {device!r})
pinned = sparsa.Buffer.pinned(1, "float32", {device!r})
if stream.device.startswith("cuda"):
    kernel = sparsa.Module.from_file({str(PTX)!r}).kernel("fill_late")
    kernel.launch(sparsa.LaunchConfig(1, 1), cells, 1.0, 10**8, stream=stream)
stream.copy(cells, pinned)
event = sparsa.Event(stream)
if os.fork() == 0:
    sys.exit()
sys.exit(os.wait()[1] != 0)
""",
        PYTHONWARNINGS="ignore",
    )
    assert (ended.returncode, ended.stderr) == (0, "")
