"""Finds products of relations and squares whose weighted sum says `0 < 0`.

The weights are a linear programme, which HiGHS solves. There are endless squares, so they are added as they are needed:
the dual solution gives a matrix for each product, and an eigenvector with a negative eigenvalue is a square that helps.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import highspy
import numpy as np

from wayfinder.runtime.lemmas.numbers.polynomials import Monomial, Polynomial, constant, monomials, times
from wayfinder.runtime.lemmas.numbers.relations import Relation
from wayfinder.runtime.lemmas.numbers.solutions import reduced

MOST_PRODUCTS, MOST_MONOMIALS, WIDEST = 700, 800, 36  # the last counts the monomials that a square is made of
ROUNDS = 60
ZERO = 1e-8
ONE = constant(1)
OPTIONS: dict[str, Any] = {"output_flag": False, "threads": 1, "presolve": "off", "simplex_strategy": 4}
OPTIONS |= {"small_matrix_value": 1e-12, "primal_feasibility_tolerance": 1e-10}


class Product(NamedTuple):
    """Inequalities times a square; or one equation times a monomial."""

    factors: tuple[Relation, ...]
    root: Polynomial = ONE  # of the square; or the monomial

    @property
    def is_strict(self) -> bool:
        return self.root == ONE and all(each.sign == ">" for each in self.factors)

    @property
    def is_equation(self) -> bool:
        return any(each.sign == "=" for each in self.factors)

    @property
    def cost(self) -> float:
        """How much it adds to the written proof."""
        size = sum(1 + math.log(abs(each)) for each in self.root.values()) * (self.root != ONE)
        return 0.01 + size + sum(len(self.factors) - 1 + (not each.given) for each in self.factors)


def certificate(relations: Sequence[Relation], degree: int = 0, seconds: float = 0.05) -> list[Product] | None:
    """No product's degree passes `degree`. With 0 there are no products, and each monomial counts as an atom."""
    if seconds <= 0:
        return None
    deadline, programme = time.monotonic() + seconds, Programme()
    usable = [each for each in relations if each.sign != "≠" and each.polynomial.degree <= (degree or math.inf)]
    atoms = {atom for each in usable for atom in each.polynomial.atoms}
    # Where scaling the atoms keeps every relation, the monomials of one degree are enough.
    uniform = degree and all(len({*map(len, each.polynomial)}) == 1 for each in usable)
    if degree and math.comb(len(atoms) + degree - bool(uniform), degree) > MOST_MONOMIALS:
        return None

    def basis(room: int) -> list[Monomial]:
        return [*monomials(atoms, [room] if uniform else range(room + 1))] if degree else [()]

    for equation in (each for each in usable if each.sign == "="):
        for monomial in basis(degree - equation.polynomial.degree):
            programme.add(Product((equation,), root := Polynomial({monomial: 1})), equation.polynomial * root)
    blocks = []
    for factors, polynomial in islice(_products([each for each in usable if each.sign != "="], degree), MOST_PRODUCTS):
        if degree and time.monotonic() > deadline:
            break
        programme.add(Product(factors), polynomial)
        room = degree - polynomial.degree
        if polynomial and room > 1 and not (uniform and room % 2) and len(roots := basis(room // 2)) <= WIDEST:
            blocks.append(Squares(factors, polynomial, roots, programme))
    for number in range(ROUNDS):
        if (gap := programme.solve(deadline)) < ZERO:
            return programme.cheapest(deadline)
        if time.monotonic() > deadline or gap == math.inf:
            break
        weights, dual = programme.solution()
        if not sum(block.extend(weights, dual, number) for block in blocks if time.monotonic() < deadline):
            break
    return None


def maximum(polynomial: Polynomial, relations: Sequence[Relation]) -> float | None:
    """Its largest value where the relations hold, with each monomial as an atom; None if it has none."""
    highs, usable = _solver(), [each for each in relations if each.sign != "≠"]
    columns = [*dict.fromkeys(m for each in (polynomial, *(each.polynomial for each in usable)) for m in each if m)]
    for monomial in columns:
        highs.addCol(-float(polynomial.get(monomial, 0)), -highspy.kHighsInf, highspy.kHighsInf, 0, [], [])
    for each in usable:
        entries = {columns.index(monomial): float(entry) for monomial, entry in each.polynomial.items() if monomial}
        least = -float(each.polynomial.get((), 0))
        highs.addRow(
            least, least if each.sign == "=" else highspy.kHighsInf, len(entries), [*entries], [*entries.values()]
        )
    highs.run()
    optimal = highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return float(polynomial.get((), 0)) - highs.getObjectiveValue() if optimal else None


def _solver() -> highspy.Highs:
    """With the primal simplex method, which goes on from the last solution when columns are added."""
    highs = highspy.Highs()
    for option, setting in OPTIONS.items():
        highs.setOptionValue(option, setting)
    return highs


def _products(inequalities: Sequence[Relation], degree: int) -> Iterator[tuple[tuple[Relation, ...], Polynomial]]:
    """Those with the fewest factors first."""
    level: list[tuple[int, tuple[Relation, ...], Polynomial]] = [(0, (), ONE)]
    yield (), ONE
    while level:
        earlier, level = level, []
        for start, factors, polynomial in earlier:
            for at, each in enumerate(inequalities[start:], start):
                if not factors or 0 < each.polynomial.degree <= degree - polynomial.degree < degree:
                    level.append((at, (*factors, each), polynomial * each.polynomial))
                    yield level[-1][1:]


class Programme:
    """A row for each monomial, whose sum must vanish; and row 0, by which the strict products weigh 1 in all."""

    def __init__(self) -> None:
        self._highs = _solver()
        self._highs.addRow(1, 1, 0, [], [])
        self._rows: dict[Monomial, int] = {}
        self._products: list[Product | None] = []  # None for a column that makes up for what a row lacks
        self._polynomials: dict[int, Polynomial] = {}  # by column
        self._scales: list[float] = []

    def row(self, monomial: Monomial) -> int:
        if monomial not in self._rows:
            self._rows[monomial] = row = len(self._rows) + 1
            self._highs.addRow(0, 0, 0, [], [])
            for sign in (1, -1):
                self._column(None, {row: sign}, 1)
        return self._rows[monomial]

    def add(self, product: Product, polynomial: Polynomial) -> int:
        scale = max((abs(float(each)) for each in polynomial.values()), default=1.0)
        entries = {self.row(monomial): each / scale for monomial, each in polynomial.items()}
        if product.is_equation:
            self._polynomials[len(self._products)] = -polynomial
            self._column(product, {row: -entry for row, entry in entries.items()}, scale)
        self._polynomials[len(self._products)] = polynomial
        self._column(product, entries | ({0: 1} if product.is_strict else {}), scale)
        return len(self._products) - 1

    def solve(self, deadline: float) -> float:
        """How far the best sum is from vanishing."""
        self._highs.setOptionValue("time_limit", self._highs.getRunTime() + max(0.02, deadline - time.monotonic()))
        self._highs.run()
        optimal = self._highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return self._highs.getObjectiveValue() if optimal else math.inf

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's weight, and each row's dual value."""
        found = self._highs.getSolution()
        return np.array(found.col_value) / self._scales, -np.array(found.row_dual)

    def cheapest(self, deadline: float) -> list[Product] | None:
        slack = [at for at, product in enumerate(self._products) if not product]
        self._highs.changeColsBounds(len(slack), slack, np.zeros(len(slack)), np.zeros(len(slack)))
        costs = np.array([product.cost if product else 0.0 for product in self._products])
        weights = np.ones(len(costs))
        for _ in range(3):  # Dividing each cost by the last weight leaves fewer products.
            self._highs.changeColsCost(len(costs), np.arange(len(costs)), costs / (weights + 0.02 * weights.max()))
            if self.solve(deadline + 0.2) == math.inf:
                return None
            weights = np.array(self._highs.getSolution().col_value)
        chosen = {int(at): weights[at] / self._scales[at] for at in np.flatnonzero(weights > 1e-13)}
        if not self._is_exact(chosen):
            return None
        used = (self._products[at] for at in chosen)
        return [*dict.fromkeys(product for product in used if product and product != Product(()))]

    def _is_exact(self, weights: dict[int, float]) -> bool:
        """Beside a large constant, a small coefficient can be within the solver's tolerance and yet not cancel."""
        rows: defaultdict[Monomial, Polynomial] = defaultdict(Polynomial)
        for column in weights.keys() & self._polynomials.keys():
            for monomial, coefficient in self._polynomials[column].items():
                rows[monomial][column,] = coefficient
        solved = reduced(rows.values())
        exact = {
            column: sum(
                factor * Fraction(weights[free]) for (free,), factor in solved.get((column,), {(column,): 1}).items()
            )
            for column in weights
        }
        strict = (column for column in weights if (product := self._products[column]) and product.is_strict)
        return min(exact.values()) >= 0 and any(exact[column] > 0 for column in strict)

    def _column(self, product: Product | None, entries: dict[int, float], scale: float) -> None:
        self._highs.addCol(float(not product), 0, highspy.kHighsInf, len(entries), [*entries], [*entries.values()])
        self._products.append(product)
        self._scales.append(scale)


class Squares:
    """The squares that multiply one product. Each has whole coefficients, since Lean must get an exact identity."""

    def __init__(
        self, factors: tuple[Relation, ...], polynomial: Polynomial, basis: list[Monomial], programme: Programme
    ) -> None:
        self._factors, self._polynomial, self._basis, self._programme = factors, polynomial, basis, programme
        self._rows = np.array([[[programme.row(times(a + b, m)) for m in polynomial] for a in basis] for b in basis])
        self._coefficients = np.array([*map(float, polynomial.values())])
        self._columns: dict[tuple[int, ...], int] = {}
        for vector in np.eye(len(basis))[basis[0] == () :]:
            self._add(vector)

    def extend(self, weights: np.ndarray, dual: np.ndarray, round_: int) -> int:
        """Adds squares that would bring the sum nearer to vanishing, and says how many."""
        matrix = dual[self._rows] @ self._coefficients
        values, vectors = np.linalg.eigh(matrix)
        if values[0] > -ZERO:
            return 0
        exact = [*self._exact(weights)] if round_ % 3 == 2 else []
        diagonal, unit = np.diag(matrix), np.eye(len(matrix))
        gains = np.triu(2 * abs(matrix) - diagonal[:, None] - diagonal, 1)
        pairs = zip(*np.unravel_index(np.argsort(-gains, axis=None)[: len(matrix)], gains.shape), strict=True)
        added = sum(self._add(unit[a] - np.sign(matrix[a, b]) * unit[b]) for a, b in pairs if gains[a, b] > ZERO)
        for vector in vectors.T[values < -ZERO][: 3 * (not added or round_ > 1)]:
            rounded = (np.round(vector / abs(vector).max() * size) for size in (1, 2, 3, 4, 6, 12, 40, 200, 2000))
            added += sum(map(self._add, islice((each for each in rounded if each @ matrix @ each < -ZERO), 2)))
        return added + sum(map(self._add, exact))

    def _exact(self, weights: np.ndarray) -> Iterator[np.ndarray]:
        """Where equality can hold there is no room for rounding: the squares must span just the right space.

        The squares in use come close to that space, and elimination brings out its small fractions.
        """
        vectors = np.array([*self._columns], float)
        gram = vectors.T @ (vectors * weights[[*self._columns.values()], None])
        pivots, rows, least = [], [], 0.01 * gram.max()
        while gram[pivot := int(np.diag(gram).argmax()), pivot] > max(least, ZERO):
            pivots.append(pivot)
            rows.append(gram[pivot] / gram[pivot, pivot])
            gram = gram - np.outer(gram[pivot], rows[-1])
        if not rows:
            return
        mixes = np.array(rows)[:, pivots]
        reduced = np.linalg.solve(mixes, rows)
        for largest in (2, 6, 20):
            fraction = np.vectorize(lambda entry: Fraction(entry).limit_denominator(largest), otypes=[object])  # noqa: B023
            space = fraction(reduced)
            pairs = [space[a] + sign * space[b] for a in range(len(space)) for b in range(a) for sign in (1, -1)]
            for vector in (*space, *(fraction(mixes) @ space), *pairs[:12]):
                yield vector * math.lcm(*(each.denominator for each in vector))

    def _add(self, vector: np.ndarray) -> bool:
        whole = [*map(int, vector)]
        divisor = math.gcd(*whole) * (1 if next(filter(None, whole[::-1]), 0) > 0 else -1)
        if not divisor or (key := tuple(each // divisor for each in whole)) in self._columns:
            return False
        root = Polynomial.of(zip(self._basis, key, strict=True))
        self._columns[key] = self._programme.add(Product(self._factors, root), root * root * self._polynomial)
        return True
