"""Writes the sample matrices of this folder. Run it as `python data/make.py`."""

import cmath
from collections.abc import Callable, Iterator
from pathlib import Path

FOLDER = Path(__file__).parent
Point = tuple[int, int]
Entry = tuple[int, int, complex]


def diffusion(edge: int, conductance: Callable[[Point, Point], complex]) -> Iterator[Entry]:
    """The lower triangle of a five-point operator on a square grid whose border is held at zero."""
    for y in range(edge):
        for x in range(edge):
            row = y * edge + x + 1
            south, west, east, north = (
                conductance((x, y), neighbour)
                for neighbour in ((x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1))
            )
            if y > 0:
                yield row, row - edge, -south
            if x > 0:
                yield row, row - 1, -west
            yield row, row, abs(south) + abs(west) + abs(east) + abs(north)


def save(name: str, kind: str, comment: str, lines: list[str]) -> None:
    text = "\n".join([f"%%MatrixMarket matrix {kind}", f"% {comment}", *lines, ""])
    (FOLDER / name).write_text(text, encoding="ascii", newline="\n")


def save_grid(
    name: str, field: str, comment: str, edge: int, conductance: Callable[[Point, Point], complex]
) -> None:
    lines = [
        f"{row} {col} {value.real:.12g}" + (f" {value.imag + 0:.12g}" if field == "complex" else "")
        for row, col, value in diffusion(edge, conductance)
    ]
    kind = f"coordinate {field} {'hermitian' if field == 'complex' else 'symmetric'}"
    save(name, kind, comment, [f"{edge**2} {edge**2} {len(lines)}", *lines])


def plate_with_copper_core(a: Point, b: Point) -> complex:
    return 100 if all(6 <= coordinate < 14 for coordinate in (*a, *b)) else 1


def magnetic_phase(a: Point, b: Point) -> complex:
    return cmath.exp(2j * cmath.pi * a[0] * (b[1] - a[1]) / 16)


def main() -> None:
    save_grid("poisson2d.mtx", "real", "Five-point Laplacian on a 32 x 32 grid", 32, lambda a, b: 1)
    save_grid(
        "heat.mtx",
        "real",
        "Heat conduction in a 20 x 20 plate whose core conducts 100 times better",
        20,
        plate_with_copper_core,
    )
    save(
        "heat_rhs.mtx",
        "array real general",
        "Right-hand side of heat.mtx: a heater in one corner",
        ["400 1", *("1" if x < 5 and y < 5 else "0" for y in range(20) for x in range(20))],
    )
    save_grid(
        "magnetic.mtx",
        "complex",
        "Magnetic Laplacian on a 16 x 16 grid, 1/16 flux quantum a cell: positive definite",
        16,
        magnetic_phase,
    )


if __name__ == "__main__":
    main()
