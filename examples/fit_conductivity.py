"""Finds the conductivity of a square plate from sensor readings, by gradient descent in PyTorch.

The edge is held at zero. Each of several sources gives a potential u with -div(k grad u) = source,
and sensors read it, with noise. The sources are the columns of one b, so a step of the fit takes
one update of the solver, one solve, and one adjoint solve.
"""

import argparse
import time
from pathlib import Path

import torch

import sparsa
import sparsa.torch

SOURCES, SENSORS = 4, 8  # along each edge
NOISE = 0.002  # as a share of each reading
SMOOTHING = 2e-5  # the price of a rough field


def lattice(size: int, count: int) -> torch.Tensor:
    """The cells of an even grid of count x count points."""
    line = ((torch.arange(count) + 0.5) * size / count).long()
    return (line[:, None] * size + line).flatten()


def true_field(size: int) -> torch.Tensor:
    """log k: one region conducts well, and one badly."""
    centres = (torch.arange(size) + 0.5) / size

    def bump(x: float, y: float, width: float) -> torch.Tensor:
        return torch.exp(-((centres - x) ** 2 + (centres[:, None] - y) ** 2) / width**2)

    return 1.5 * bump(0.33, 0.62, 0.17) - 1.2 * bump(0.68, 0.33, 0.2)


class Plate:
    """Finite volumes on size x size cells."""

    def __init__(self, size: int) -> None:
        cells = torch.arange(size * size).reshape(size, size)
        # The cells before and after each inner face, and the cell at each outer one.
        self.before = torch.cat([cells[:-1].flatten(), cells[:, :-1].flatten()])
        self.after = torch.cat([cells[1:].flatten(), cells[:, 1:].flatten()])
        self.edge = torch.cat([cells[0], cells[-1], cells[:, 0], cells[:, -1]])
        # Each face adds its own entries, and the solver sums those that fall together.
        rows = torch.cat([self.before, self.after, self.before, self.after, self.edge])
        cols = torch.cat([self.before, self.after, self.after, self.before, self.edge])
        pattern = sparsa.Csr((torch.ones(len(rows)), (rows, cols)), shape=(size**2, size**2))
        self.solver = sparsa.torch.Solver(pattern, device=str(cells.device))

        self.sensors = lattice(size, SENSORS)
        self.sources = torch.zeros(size * size, SOURCES**2)
        self.sources[lattice(size, SOURCES), torch.arange(SOURCES**2)] = 1

    def readings(self, field: torch.Tensor) -> torch.Tensor:
        """A row for each sensor, and a column for each source."""
        k = field.exp().flatten()
        face = 2 / (1 / k[self.before] + 1 / k[self.after])
        values = torch.cat([face, face, -face, -face, 2 * k[self.edge]])
        return self.solver.solve(self.sources, values=values)[self.sensors]


def fit(plate: Plate, measured: torch.Tensor, truth: torch.Tensor, steps: int) -> torch.Tensor:
    """Starts from a uniform plate. `truth` gives the shape, and serves only to print the error."""
    field = torch.zeros_like(truth, requires_grad=True)
    optimizer = torch.optim.LBFGS([field], max_iter=5, line_search_fn="strong_wolfe")

    def misfit() -> torch.Tensor:
        return (plate.readings(field) / measured - 1).square().mean()

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        roughness = field.diff(dim=0).square().sum() + field.diff(dim=1).square().sum()
        # Scaled so that the gradient for a cell does not shrink as the grid grows.
        total = (misfit() + SMOOTHING * roughness) * field.numel()
        total.backward()
        return total

    print("step  misfit of the readings  error of log k")
    for step in range(steps + 1):
        if step > 0:
            optimizer.step(loss)
        with torch.no_grad():
            print(f"{step:4}{misfit().sqrt():24.4f}{(field - truth).norm() / truth.norm():16.3f}")
    return field.detach()


def draw(path: str, truth: torch.Tensor, found: torch.Tensor) -> None:
    from matplotlib.figure import Figure

    size, limit = len(truth), float(truth.abs().max())
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    panels = figure.subplots(1, 2)
    for axes, field, title in zip(panels, (truth, found), ("True", "Fitted"), strict=True):
        image = axes.imshow(field.cpu(), "RdBu_r", vmin=-limit, vmax=limit, origin="lower")
        for count, style, label in ((SENSORS, "k.", "sensors"), (SOURCES, "k*", "sources")):
            cells = lattice(size, count).cpu()
            axes.plot(cells % size, cells // size, style, label=label)
        axes.set(title=title, xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.colorbar(image, ax=panels, label="log conductivity")
    draft = Path(f"{path}.partial")  # an old picture stays until the new one is whole
    try:
        figure.savefig(draft, format=Path(path).suffix[1:] or "png")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=32, help="cells along each edge")
    parser.add_argument("--steps", type=int, default=8, help="of five iterations of L-BFGS each")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--plot", metavar="FILE", help="draw both fields; needs matplotlib")
    arguments = parser.parse_args()
    if arguments.size < 16 or arguments.steps < 0:
        parser.error("the size must be at least 16, and the steps at least 0")
    torch.set_default_dtype(torch.float64)
    torch.set_default_device(arguments.device)
    torch.manual_seed(0)

    plate, truth = Plate(arguments.size), true_field(arguments.size)
    exact = plate.readings(truth)
    measured = exact * (1 + NOISE * torch.randn_like(exact))
    start = time.perf_counter()
    found = fit(plate, measured, truth, arguments.steps)
    print(f"\nThe fit took {time.perf_counter() - start:.1f} s. Its last solve:")
    print(plate.solver.report)
    if arguments.plot:
        draw(arguments.plot, truth, found)


if __name__ == "__main__":
    main()
