"""Each modelling feature, small and large, from Python and through the command line.

    pip install . && python python/benchmarks/features.py [PROGRAM]

The columns are milliseconds: to build and solve; to print the result too; to verify it and print that; and whole
runs of `karush solve` on the model as an `.nl` file and as text.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import karush
from timing import timed

Build = Callable[[karush.Model, karush.Expr, Any], None]


def kinks(model: karush.Model, x: karush.Expr, data: Any) -> None:
    model.minimize(karush.sum_squares(x - data) + abs(x[1:] - x[:-1]).sum())


def cone(model: karush.Model, x: karush.Expr, data: Any) -> None:
    model.minimize((data * x).sum())
    model.constraint(karush.norm(x) <= 1)


def pairs(model: karush.Model, x: karush.Expr, data: Any) -> None:
    model.minimize(karush.sum_squares(x - data))
    model.complementary("either", x[::2], x[1::2])


def shared_sum(model: karush.Model, x: karush.Expr, data: Any) -> None:
    model.minimize(karush.sum_squares(x - data))
    model.constraint((x - x.sum() / len(data)) ** 2 <= 1)


def log_sum_exp(model: karush.Model, x: karush.Expr, data: Any) -> None:
    model.minimize(karush.log_sum_exp(x) + karush.sum_squares(x - data))


def chain(model: karush.Model, x: karush.Expr, data: Any) -> None:
    model.minimize(karush.sum_squares(x - data))
    model.constraint(x[1:] ** 2 + x[:-1] ** 2 <= 1)


def wells(model: karush.Model, x: karush.Expr, data: Any) -> None:
    model.minimize((x**4 - 3 * x**2 + data * x).sum() + (x[1:] * x[:-1]).sum())
    model.constraint(karush.between(-3, x, 3))


CASES: list[tuple[Build, tuple[int, ...], dict[str, Any]]] = [
    *((build, (10, 1000, 10_000), {}) for build in (kinks, cone, pairs, log_sum_exp, chain)),
    # The `.nl` format lists every variable of every row, so this file grows as the square.
    (shared_sum, (10, 1000), {}),
    (wells, (2, 8), {"global": True}),
]


def shown(job: Callable[[], Any]) -> str:
    return f"{timed(job)[1] * 1e3:9.1f}"


def row(build: Build, size: int, settings: dict[str, Any], folder: Path) -> str:
    data = np.random.default_rng(1).normal(size=size)

    def solve() -> tuple[karush.Model, karush.Result]:
        model = karush.Model()
        build(model, model.variable("x", size), data)
        return model, model.solve(**settings)

    def run(name: str) -> str:
        command = [*(sys.argv[1:] or ["karush"]), "solve", str(folder / name), *(f"{key}=yes" for key in settings)]
        return shown(lambda: subprocess.run(command, capture_output=True, check=True))

    model, result = solve()
    times = shown(solve) + shown(lambda: str(solve()[1])) + shown(lambda: str(karush.verify(model, result)))
    model.write_nl(folder / "model.nl")
    (folder / "model.kkt").write_text(str(model), encoding="utf-8")
    times += run("model.nl") + run("model.kkt")
    return f"{build.__name__:12}{size:7}{times}  {result.status} in {result.iterations}"


if __name__ == "__main__":
    print(f"{'':19}" + "".join(f"{name:>9}" for name in ("solve", "+ print", "verify", ".nl", "text")))
    with tempfile.TemporaryDirectory() as place:
        for case, sizes, given in CASES:
            for count in sizes:
                print(row(case, count, given, Path(place)), flush=True)
