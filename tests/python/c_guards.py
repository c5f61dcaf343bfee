"""Calls each function of sparsa.h with each of its pointers null and each struct size wrong.

Good arguments come from the parameters' types and names, so a new function needs no entry here.
Every matrix is 1 x 1. This is a program, so that a crash names its call and spares the suite.
"""

import re
import sys

from c_api import API, FUNCTIONS, SIZES, STRUCTS, ffi, lib

HANDLES = {handle["name"] for handle in API["handles"]}
CALLBACKS = {callback["name"] for callback in API["callbacks"]}
ENUMS = {enum["name"]: enum["values"][0]["value"] for enum in API["enums"] if enum["values"]}
ENUMS["sparsa_dtype"] = lib.SPARSA_FLOAT64
INDEX_LISTS = r"rows|columns|order|labels|\w+_(indices|steps)"
ZEROS = r"index|column|offset|index_base|\w+_begin"
TEXTS = {
    r"\w+_set name": "device",
    r"\w+_set value|sparsa_device_find name": "cpu",
    r"\w+_set_array name": "coordinates",
    r"\w+_set_operator name": "preconditioner",
    r"sparsa_solver_options_set_csr name": "gradient",
    r"sparsa_eigen_options_set_csr name": "M",
    r"sparsa_preconditioner_create kind": "amg",
    r"\w+ path": "a.mtx",
}
ROOM = 64  # bytes after each struct, which no call may touch

alive = []
problems = []


def new(type, *contents):
    alive.append(ffi.new(type, *contents))
    return alive[-1]


def callback(type):
    def answer(*arguments):
        return lib.sparsa_copy(*arguments[1:]) if type == "sparsa_operator_function" else 0

    alive.append(ffi.callback(type, answer))
    return alive[-1]


def used_solver():
    """One that has a report and a hierarchy to ask about."""
    options, solver = handle("sparsa_solver_options"), new("sparsa_solver**")
    lib.sparsa_solver_options_set(options, b"preconditioner", b"amg")
    lib.sparsa_solver_create(handle("sparsa_csr"), options, solver)
    x = struct("sparsa_view", "x")
    lib.sparsa_solver_solve(solver[0], x, x, ffi.NULL, ffi.NULL)
    return solver[0]


def handle(type):
    """From the first function that will make one; NULL if none does, as for want of a GPU."""
    if type == "sparsa_solver":
        return used_solver()
    for function in FUNCTIONS.values():
        types = [each["type"] for each in function["parameters"]]
        if types[-1:] == [f"{type}**"] and f"const {type}*" not in types:
            arguments = good_arguments(function)
            if call(function, arguments)[0] == lib.SPARSA_OK:
                return arguments[-1][0]
    return ffi.NULL


def struct(type, name):
    memory = new("char[]", ffi.sizeof(type) + ROOM)
    made = ffi.cast(f"{type}*", memory)
    if type in SIZES:
        made.struct_size = ffi.sizeof(type)
    if type == "sparsa_view":
        indices = [0, 1] if name == "offsets" else [0] if re.fullmatch(INDEX_LISTS, name) else []
        made.data = new("int64_t[]", indices) if indices else new("double[]", [1, 0])
        made.dtype = lib.SPARSA_INT64 if indices else lib.SPARSA_FLOAT64
        made.rows = len(indices) or 1
        made.cols = made.row_stride = made.col_stride = 1
        if name == "keys":
            made.dtype = lib.SPARSA_INT32
    if type == "sparsa_dim3":
        made.x = made.y = made.z = 1
    if type == "sparsa_spectrum":
        made.values = struct("sparsa_view", "values")
        made.values.dtype = lib.SPARSA_COMPLEX128
    return made


def good_argument(function, name, type):
    base = type.removeprefix("const ").removesuffix("*")
    if type == "const char*":
        texts = (text for key, text in TEXTS.items() if re.fullmatch(key, f"{function} {name}"))
        return next(texts, "auto").encode()
    if base in HANDLES:
        return handle(base)
    if base in STRUCTS:
        return struct(base, name) if type.endswith("*") else struct(base, name)[0]
    if type in CALLBACKS:
        return callback(type)
    if base == "void":
        return new("char[]", 8)
    if type.endswith("*"):
        return new(f"{base}[8]", [1] * 8 if base == "int64_t" else None)
    if type == "double":
        return 0.25
    return ENUMS.get(type, 0 if re.fullmatch(ZEROS, name) else 1)


def good_arguments(function):
    return [good_argument(function["name"], p["name"], p["type"]) for p in function["parameters"]]


def call(function, arguments):
    status = getattr(lib, function["name"])(*arguments)
    return status, ffi.string(lib.sparsa_error_message()).decode() if status else ""


def contract(function):
    """Its comment, and those of the functions that it says it is like."""
    others = re.findall(r"\b[Aa]s\s+(sparsa_\w+)", function["comment"])
    return function["comment"] + "".join(contract(FUNCTIONS[n]) for n in others if n in FUNCTIONS)


def attempt(function, what, arguments):
    print(function["name"], what, file=sys.stderr, flush=True)
    status, message = call(function, arguments)
    if status and not re.match(rf"{function['name']}: \S", message):
        problems.append(f"{function['name']} {what}: status {status} with the message {message!r}")
    return status, message


def check_null(function, position, good_status):
    name = function["parameters"][position]["name"]
    arguments = good_arguments(function)
    arguments[position] = ffi.NULL
    status, message = attempt(function, f"with {name} NULL", arguments)
    if "NULL" in contract(function):
        right = status in (lib.SPARSA_OK, lib.SPARSA_VALUE_ERROR)
    else:
        right = status == lib.SPARSA_VALUE_ERROR and f"{name} is NULL" in message
    if not (right or (status and good_status)):
        problems.append(f"{function['name']} with {name} NULL: status {status} {message}")


def check_size(function, position, type, size, good_status):
    what = f"with {function['parameters'][position]['name']}->struct_size {size}"
    arguments = good_arguments(function)
    arguments[position].struct_size = size
    memory = ffi.buffer(arguments[position], ffi.sizeof(type) + ROOM)
    untouched = size if size in SIZES[type] else 0
    if untouched:
        memory[untouched:] = b"\xa5" * (len(memory) - untouched)
    before = memory[untouched:]
    status, message = attempt(function, what, arguments)
    if size in SIZES[type]:
        right = status == good_status and "struct_size" not in message
    else:
        refused = status == lib.SPARSA_VALUE_ERROR and "struct_size" in message
        right = refused or (status and good_status)
    if not right:
        problems.append(f"{function['name']} {what}: status {status} {message}")
    if memory[untouched:] != before:
        problems.append(f"{function['name']} {what}: it wrote where it must not")


def check_survival(function, position):
    """Some of these are allowed, so all that is asked is a return, with a message if it fails."""
    name, type = (function["parameters"][position][key] for key in ("name", "type"))
    if type.endswith("sparsa_view*"):
        for field, value in (("data", ffi.NULL), ("rows", -1), ("cols", -1), ("dtype", 0)):
            arguments = good_arguments(function)
            setattr(arguments[position], field, value)
            attempt(function, f"with {name}->{field} {value}", arguments)
    elif type in ("int32_t", "int64_t", *ENUMS):
        for value in (-1, -(2 ** (8 * ffi.sizeof(type) - 1))):
            arguments = good_arguments(function)
            arguments[position] = value
            attempt(function, f"with {name} {value}", arguments)


def check(function):
    """Returns the message if even the good arguments are refused."""
    good_status, message = attempt(function, "with good arguments", good_arguments(function))
    types = [each["type"] for each in function["parameters"]]
    pointers = [i for i, type in enumerate(types) if type.endswith("*") or type in CALLBACKS]
    arguments = good_arguments(function)
    attempt(
        function, "all NULL", [ffi.NULL if i in pointers else a for i, a in enumerate(arguments)]
    )
    for position in range(len(types)):
        check_survival(function, position)
    for position in pointers:
        check_null(function, position, good_status)
        if (type := types[position].removeprefix("const ").removesuffix("*")) in SIZES:
            sizes = SIZES[type]
            for size in (*sizes, 0, -sizes[0], min(sizes) - 8, max(sizes) - 1, max(sizes) + 8):
                check_size(function, position, type, size, good_status)
    return message


def main():
    lib.sparsa_write_dense(b"a.mtx", struct("sparsa_view", "dense"))
    checked = [each for each in FUNCTIONS.values() if each["returns"] == "sparsa_status"]
    refusals = [message for message in map(check, checked) if message]
    # A call that fails anyway may not reach the guard in question, so these must stay few.
    if len(refusals) > len(checked) / 8:
        problems.extend(f"good arguments were refused: {message}" for message in refusals)
    print(*problems or [f"checked {len(checked)}, but these fail anyway:", *refusals], sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
