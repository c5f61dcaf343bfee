"""Write the first inputs of a fuzz target: seeds.py TARGET FOLDER."""

import gzip
import io
import itertools
import struct
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

VALUES = ["4", "-1.5", "+.25e-3", "1.5D+02", "1.5-100", "0.30000000000000004", "9007199254740993"]
ODD_VALUES = ["inf", "-nan(0x1f)", "4.9e-324", "1e-400", "1.7976931348623157e308", "\u22121"]


def market_text(form: str, field: str, symmetry: str, numbers: list[str]) -> str:
    values = itertools.cycle(numbers)
    width = {"pattern": 0, "complex": 2}.get(field, 1)
    if form == "coordinate":
        size, places = "3 3 4", [["1", "1"], ["3", "1"], ["2", "1"], ["3", "1"]]
    else:
        size, places = "2 2", [[]] * {"general": 4, "skew-symmetric": 1}.get(symmetry, 3)
    lines = [" ".join([*place, *itertools.islice(values, width)]) for place in places]
    return "\n".join([f"%%MatrixMarket matrix {form} {field} {symmetry}", "% a", size, *lines, ""])


def market() -> Iterator[bytes]:
    for kind in itertools.product(
        ["coordinate", "array"],
        ["real", "complex", "integer", "pattern"],
        ["general", "symmetric", "skew-symmetric", "hermitian"],
    ):
        yield market_text(*kind, VALUES).encode()
    yield b"%%MatrixMarket vector coordinate double general\n3 2\n1 1\n3.0 2 # b\n"
    yield b"%%MatrixMarket vector array unsigned-integer general\n2\n1\n\n2"
    yield b"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5\n"
    yield b"%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 2 5 1\n2 1 5 -1\n"
    yield b'"%%MatrixMarket matrix coordinate real general",,\n2,2,1\n"1","2","3",,\n'
    text = market_text("coordinate", "complex", "general", ODD_VALUES)
    for old, new in [(" ", ";"), (" ", "\t"), (" ", "\u00a0"), ("\n", "\r\n"), ("\n", "\r")]:
        yield text.replace(old, new).encode()
    for encoding in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]:
        for level in [0, 9]:
            yield gzip.compress(text.encode(encoding), level, mtime=0)
        yield text.encode(encoding)
    yield gzip.compress(text[:60].encode(), mtime=0) + gzip.compress(text[60:].encode(), mtime=0)


def boeing_text(kind: str, value_format: str, field: str, right_sides: bool) -> str:
    values = [field.format(value) for value in [4, -1.5, 2e-3, 7] * (2 if kind[0] == "C" else 1)]
    lines = [
        "A title   KEY",
        "  5  1  1  2" + "  1" * right_sides,
        f"{kind}     3  3  4  0",
        f"(4I2)  (4I1)  {value_format}" + "  (3F4.1)" * right_sides,
        *["F  1  0"] * right_sides,
        " 1 3 4 5",
        "1323",
        *("".join(values[i : i + 2]) for i in range(0, len(values), 2) if kind[0] != "P"),
        *["1.0 2.0 3.0"] * right_sides,
    ]
    return "\n".join([*lines, ""])


def boeing() -> Iterator[bytes]:
    layouts = itertools.cycle(
        [
            ("(2E10.3)", "{:10.3E}"),
            ("(1P,2D12.4)", "{:12.4E}"),
            ("(2P2F8.3)", "{:8.3f}"),
            ("(2(1X,ES10.2E2))", "{:11.2E}"),
            ("(2G12.4)", "{:11.4E}"),
        ]
    )
    for field, symmetry, right_sides in itertools.product("RCIP", "USHZ", [False, True]):
        yield boeing_text(f"{field}{symmetry}A", *next(layouts), right_sides).encode()
    text = boeing_text("RUA", *next(layouts), False)
    yield text.replace("E+", "E ").encode()
    yield text.replace("RUA", "rse").encode()
    yield text.replace("RUA", "RSA").replace("1323", "1313").encode()
    yield gzip.compress(text.encode(), 0, mtime=0)


# The first byte of an input of these four says what it is read for.
REQUESTS = [b"\0", b"\1", b"\2", b"\3", b"\xa1"]


def amgx() -> Iterator[bytes]:
    for request, (field, properties, body) in itertools.product(
        REQUESTS,
        [
            ("real", "1 1 sorted rhs solution", "2 2 2\n1 1 4\n2 2 5\n2\n.5\n1\n2\n0\n0\n"),
            ("real", "base0 rhs", "2 2 2\n0 0 4\n% a\n1 1 5\n.5\n1"),
            ("real", "2 2 diagonal rhs", "2 2 0\n4 1 1 4\n2\n1\n1\n"),
            ("complex", "diagonal solution", "2 2 1\n2 1 1 1\n4 0\n4 0\n2\n1 1\n1 1\n"),
        ],
    ):
        yield request + f"coordinate {field} general\n%%AMGX {properties}\n{body}".encode()


def tables() -> Iterator[bytes]:
    texts = [
        "1 1 4\n2 1 -1\n1 2 -1.5\n2 2 4\n",
        "0,1,2\n0.0,0.0,4\n1.0,1.0,4\n",
        "2 2 2\n1 1 4\n2 2 1D1\n",
        "2 2\n1 1 4\n2 2 4",
        "a title\n\ncol;row;value\r\n0;0;4\r\n0;1;(1-2j)\r\n",
        ',row,col,re,im\n0,1,1,4,0\n1,2,1,"1",1\n',
        '"i" "j" "x"\n"1" 1 1 4\n',
        "1,1, 1,1, 4\n1,2, 1,1, -1\n-1,1, -1,1, 4\n",
        "# b\n2\n1.5\nnan\n",
        "node,x,y\n1,0.5,1\n2,1e3,2i\n",
        "1,5\n2,25\n",
        "4 1 0\n1 4 1\n0 1 4\n",
    ]
    for request, text in itertools.product(REQUESTS, texts):
        yield request + text.encode()


def hypre() -> Iterator[bytes]:
    """@ separates the parts."""
    for request, text in itertools.product(
        REQUESTS,
        [
            "0 1 0 1\n0 0 4\n1 2 -1\n@2 1 2 1\n@2 2 2 2\n2 2 4e0\n2 1 -1\n",
            "1 2 1 2\n1 1 4\n2 2 4\n",
            "0 1\n0 .5\n1 1.5\n@2 1\n@2 2\n2 2.5\n",
        ],
    ):
        yield request + text.encode()


def petsc() -> Iterator[bytes]:
    for request, integer, parts in itertools.product(REQUESTS, "iq", [1, 2]):

        def pack(*whole: int, values: int, integer: str = integer, parts: int = parts) -> bytes:
            layout = f">{len(whole)}{integer}{values * parts}d"
            return struct.pack(layout, *whole, *range(1, values * parts + 1))

        full = pack(1211216, 2, 2, 4, 2, 2, 0, 1, 0, 1, values=4)
        upper = pack(1211216, 2, 2, 3, 2, 1, 0, 1, 1, values=3)
        dense, vector = pack(1211216, 2, 1, -1, values=2), pack(1211214, 2, values=2)
        indices = pack(1211218, 2, 1, 0, values=0)
        for content in (full + vector, upper, dense + indices + full, gzip.compress(vector, 0)):
            yield request + content


def options() -> Iterator[bytes]:
    yield from b"""method=gmres preconditioner=block_jacobi device=cpu device=cuda:0 device=auto
        rtol=1e-8 atol=+0.5 maxiter=100 restart=30 time_limit=inf nullspace=constant block_size=3
        coarsening=classical smoother=l1_jacobi precision=single reuse=refresh method=lsqr damp=2
        scaling=columns k=4 which=largest_imaginary which=SM sigma=1.5-2e-3j sigma=2j basis=20
        method=lanczos method=shift_invert tol=1 method=LU precond=ilu""".split()
    yield b"rtol=1e-3\nrtol=-1\nmaxiter=9223372036854775807"
    for tree in [
        b"type=chebyshev degree=6",
        b"type=solver method=gmres restart=5 maxiter=4 preconditioner.type=ic",
        b"type=product parts.0.type=amg parts.0.smoother=chebyshev parts.1=sum parts.1.parts.0=ilu",
    ]:
        yield b"\n".join(b"preconditioner." + entry for entry in tree.split())


def npy(code: str, shape: tuple[int, ...], content: bytes) -> bytes:
    header = repr({"descr": code, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + content


def integers(*values: int, shape: tuple[int, ...] = (), size: int = 4) -> bytes:
    content = b"".join(value.to_bytes(size, "little", signed=True) for value in values)
    return npy(f"<i{size}", shape or (len(values),), content)


def npz_members() -> Iterator[dict[str, bytes]]:
    pair, starts = integers(1, 0), integers(0, 1, 2, size=8)
    for form, shape, data, arrays in [
        ("csr", (2, 2), npy("<f8", (2,), b"01234567" * 2), {"indices": pair, "indptr": starts}),
        ("csc", (3, 2), npy(">f2", (2,), b"0123"), {"indices": pair, "indptr": starts}),
        ("coo", (2, 2), npy("<c8", (2,), b"01234567" * 2), {"row": pair, "col": pair}),
        ("coo", (2, 2), npy("|b1", (2,), b"\1\0"), {"coords": integers(0, 0, 1, 1, shape=(2, 2))}),
        ("coo", (5,), npy("<f16", (2,), bytes(32)), {"coords": integers(4, 1, shape=(1, 2))}),
        ("csr", (5,), pair, {"indices": pair, "indptr": integers(0, 2)}),
        ("bsr", (2, 4), integers(1, 2, 3, 4, shape=(2, 1, 2)), {"indices": pair, "indptr": starts}),
        ("dia", (3, 2), integers(1, 2, 0, 4, shape=(2, 2)), {"offsets": integers(-1, 0, size=1)}),
    ]:
        name = npy("<U3", (), form.encode("utf-32-le")) if len(shape) == 1 else None
        name = name or npy("|S3", (), form.encode())
        yield {"format": name, "shape": integers(*shape, size=8), "data": data, **arrays}


def tar(members: dict[str, bytes], form: int) -> bytes:
    blocks = []
    for name, content in members.items():
        member = tarfile.TarInfo(name)
        member.size = len(content)
        blocks += [member.tobuf(form), content, bytes(-len(content) % 512)]
    return b"".join(blocks)


def archives() -> Iterator[bytes]:
    """The first byte of each is the wrapper's number in archives.py."""
    for number, members in enumerate(npz_members()):
        yield b"\1" + b"@@".join(name.encode() + b"=" + array for name, array in members.items())
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, array in members.items():
                method = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED][number % 2]
                member = zipfile.ZipInfo(f"{name}.npy")
                member.compress_type = method
                with archive.open(member, "w", force_zip64=number < 2) as stream:
                    stream.write(array)
        yield b"\0" + file.getvalue()
    yield from (bytes([4, form, 2, 0, 0, 2, 2]) + bytes(40) for form in range(5))
    text = next(market())
    for members, form in itertools.product(
        [
            {"m/m_b.mtx": text, "m/m.mtx": text},
            {"x/m.rb": next(boeing()), "x/m_b.mtx": text},
            {"\u00e9" * 60 + ".mtx.gz": gzip.compress(text, 0, mtime=0)},
        ],
        [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT],
    ):
        yield from (wrapper + tar(members, form) for wrapper in (b"\2", b"\3"))
        yield b"\0" + gzip.compress(tar(members, form), mtime=0)


def arrays() -> Iterator[bytes]:
    """The first byte of each is the wrapper's number in arrays.py, and the second the request's."""
    members = [npy("<f8", (2, 2), bytes(32)), integers(1, 2), npy(">c8", (), bytes(8))]
    for request in (b"\0", b"\1", b"\2", b"\5"):
        yield from (b"\0" + request + member for member in members)
        yield b"\1" + request + b"A=%b@@b=%b@@n=%b" % tuple(members)
        # A number in an array: flags, dimensions, name and value.
        element = struct.pack("<14I", 14, 48, 6, 8, 6, 0, 5, 8, 1, 1, 0x10001, 65, 0x10002, 7)
        yield from (wrapper + request + element for wrapper in (b"\2", b"\3"))


if __name__ == "__main__":
    target, folder = sys.argv[1:]
    for number, content in enumerate(globals()[target]()):
        Path(folder, f"seed-{number}").write_bytes(content)
