"""The answer to a solve."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

import numpy as np

from _karush import native

from ._arrays import Floats, Ids, plain
from ._expr import Expr
from ._handles import Constraint
from ._reports import Figure, Report, html_document, html_table, html_text

VALUE, LOWER, UPPER, SLACK, MULTIPLIER, SHADOW_PRICE, COMPLEMENTARITY = range(7)
VARIABLES, CONSTRAINTS = range(2)

Key = Expr | Constraint | str


@dataclass
class Origin:
    """What a result keeps of the model that it answers."""

    identity: str | None = None
    parameters: Floats = field(default_factory=lambda: np.empty(0))
    # By name: whether they are variables or constraints, and their places.
    groups: dict[str, tuple[int, Ids]] = field(default_factory=dict)


class Result:
    """How a solve ended, the best point that it found, and the evidence for that point.

    A key is a variable, a constraint, a slice of either, or a name. `value` also takes any expression.
    """

    status: str
    """`optimal`, `reduced_accuracy`, `infeasible`, `unbounded`, `iteration_limit`, `time_limit`, `stopped` or `failed`.
    Dual ascent can also end `diverged` or `lagrangian_unbounded`."""
    objective: float
    iterations: int

    def __init__(self, solution: native.Solution, origin: Origin) -> None:
        self._native: native.Solution | None = solution
        self._origin = origin
        self.status, self.objective, self.iterations, self._tables = solution.essentials()

    @property
    def is_optimal(self) -> bool:
        """Whether the independent KKT check passed. On a nonconvex problem, the optimum is local unless `is_global`."""
        return self.status == "optimal"

    @property
    def x(self) -> Floats:
        """Every variable, in the order that they were added."""
        return np.array(self._tables[VARIABLES][VALUE])

    def value(self, key: Key) -> Any:
        """The value of a variable, a constraint or an expression, with the parameters as they were in the solve."""
        if not isinstance(key, Expr):
            return self._field(key, VALUE)
        self._expect_own(key._graph.identity)
        # What was added to the model since has no value.
        own, known = key._graph.native, (self._tables[VARIABLES][VALUE], self._origin.parameters)
        counts = own.counts()[0], len(own.get_parameters())
        x, parameters = (
            values if len(values) == count else np.concatenate([values, np.full(count, np.nan)])[:count]
            for values, count in zip(known, counts, strict=True)
        )
        return plain(own.evaluate(key.ids.ravel(), x, parameters).reshape(key.shape))

    __getitem__ = value

    def multiplier(self, key: Key) -> Any:
        """The textbook multiplier of a constraint or of a variable's bound. It is never negative on an inequality."""
        return self._field(key, MULTIPLIER)

    def shadow_price(self, key: Key) -> Any:
        """The rate at which the optimal objective changes as the active limit or bound is raised."""
        return self._field(key, SHADOW_PRICE)

    def slack(self, key: Key) -> Any:
        """The distance to the nearer limit or bound, which is negative if that is violated."""
        return self._field(key, SLACK)

    def complementarity(self, key: Key) -> Any:
        """The complementary-slackness residual, `abs(multiplier * slack)`."""
        return self._field(key, COMPLEMENTARITY)

    @property
    def is_global(self) -> bool:
        """Whether no other local optimum is better: the problem is proved convex, or a certified gap is closed."""
        return bool(self._claims[0])

    @property
    def dual_objective(self) -> float:
        """A true bound on the optimal value if `gap_basis` is `certified`, and otherwise the Lagrangian's value."""
        return float(self._claims[1])

    @property
    def gap(self) -> float:
        """The duality gap."""
        return float(self._claims[2]["value"])

    @property
    def gap_basis(self) -> str:
        """`certified` or `local`."""
        return str(self._claims[2]["basis"])

    @property
    def kkt(self) -> Report:
        """The KKT residuals, `absolute` and `relative`."""
        return Report(self._claims[3])

    @property
    def stages(self) -> list[Report]:
        """The algorithms and restarts that ran."""
        return [Report(stage) for stage in self._claims[4]]

    @property
    def explanation(self) -> Report | None:
        """The conflict or the ray behind a status of infeasible or unbounded."""
        return Report(self._claims[5][1], self._claims[5][0]) if self._claims[5] else None

    @property
    def search(self) -> Report | None:
        """The `outcome`, `bound` and `boxes` of a global search."""
        return Report(self._claims[6][1]) if self._claims[6] else None

    @property
    def lacks_multipliers(self) -> bool:
        """Whether the multipliers only stand in for ones that do not exist, as at a cusp."""
        return bool(self._claims[7])

    @property
    def is_unattained(self) -> bool:
        """Whether the objective levels off as the point runs away, as `1/x` does."""
        return bool(self._claims[8])

    @cached_property
    def history(self) -> list[Report]:
        """The iterations, if the solve was asked for `history=True`."""
        return [Report(step) for step in self._solution.history()]

    @property
    def _solution(self) -> native.Solution:
        if self._native is None:
            raise ValueError("a pickle keeps only a result's numbers; solve again with `start=result` to go on")
        return self._native

    @cached_property
    def _claims(self) -> tuple[Any, ...]:
        return self._solution.claims()

    @cached_property
    def _names(self) -> tuple[list[str], list[str]]:
        return self._solution.names()

    @cached_property
    def _text(self) -> str:
        return self._solution.text()

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        return {name: (kind, k) for kind in (CONSTRAINTS, VARIABLES) for k, name in enumerate(self._names[kind])}

    def _expect_own(self, identity: str) -> None:
        if identity != self._origin.identity:
            raise ValueError("this result answers another model")

    def _locate(self, key: Key) -> tuple[int, Ids]:
        if isinstance(key, Expr):
            self._expect_own(key._graph.identity)
            kind, places = VARIABLES, key._graph.places(key.ids).reshape(key.shape)
        elif isinstance(key, Constraint):
            self._expect_own(key.identity)
            kind, places = CONSTRAINTS, key.rows
        elif key in self._origin.groups:
            kind, places = self._origin.groups[key]
        elif key in self._places:
            kind, places = self._places[key][0], np.asarray(self._places[key][1], dtype=np.uint32)
        else:
            raise KeyError(f"{key!r} is not a variable or a constraint of this problem")
        if places.size and places.max() >= self._tables[kind].shape[1]:
            raise KeyError(f"{key!r} was added after this solve")
        return kind, places

    def _field(self, key: Key, field: int) -> Any:
        kind, places = self._locate(key)
        return plain(np.asarray(self._tables[kind][field][places]))

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: getattr(self, name) for name in ("_claims", "_names", "_text", "history")}
        return {**self.__dict__, **kept, "_native": None}

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        header = ("value", "lower", "upper", "slack", "multiplier", "shadow price")
        tables = (
            html_table(
                (kind, *header), ((name, *row[:6]) for name, row in zip(names, table.T, strict=True)), len(names)
            )
            for kind, names, table in zip(("variable", "constraint"), self._names, self._tables, strict=True)
        )
        parts = self._text.split("\n\n")
        summary, _, advice = parts[0].partition("\n")
        return html_document(
            f"<p><b>{escape(summary)}</b></p>", advice and html_text(advice), *tables, html_text(parts[-1])
        )


def convergence(runs: Mapping[str, Result], optimum: float | None = None, *, title: str | None = None) -> Figure:
    """The objective's error against the iteration, or stationarity if no `optimum` is given, for each named result.

    Each solve must have been asked for `history=True`.
    """
    return Figure(native.convergence([(name, run._solution) for name, run in runs.items()], optimum, title))
