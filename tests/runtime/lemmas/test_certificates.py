"""Certificates are found for what is true, and never for what is not."""

import pytest

from wayfinder.runtime.lemmas.numbers.certificates import certificate, maximum
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial
from wayfinder.runtime.lemmas.numbers.relations import Relation

X, Y, Z = (Polynomial({(number,): 1}) for number in range(3))


def holds(polynomial, sign="≥"):
    return Relation(polynomial, sign, "Real")


def fails(polynomial):
    return holds(-polynomial, ">")


@pytest.mark.parametrize("root", [X - Y, X * 3 - Y * 7, X + 2 - Y * 5, X * Y - Z * Z * 3 + X])
def test_a_square_that_can_vanish_is_found_exactly(root):
    found = certificate([fails(root * root)], 2 * root.degree, seconds=60)
    assert [each.root for each in found if not each.factors] in ([root], [-root])


def test_only_the_hypotheses_that_matter_are_in_it():
    needed, idle = [holds(X - 1), holds(Y - 2)], holds(Z - X)
    found = certificate([*needed, idle, fails((X - 1) * (Y - 2))], 2, seconds=60)
    assert [each.factors for each in found if len(each.factors) == 2] == [tuple(needed)]
    assert all(idle not in each.factors for each in found)


@pytest.mark.parametrize("claim", [X * X - Y, X * X + Y * Y - X * Y * 3, X * X * X * X - X * X])
def test_a_false_inequality_has_none(claim):
    assert certificate([fails(claim)], 4, seconds=60) is None


def test_a_square_is_not_taken_for_positive():
    assert certificate([holds(-(X - Y) * (X - Y))], 2, seconds=60) is None


def test_the_largest_value_under_linear_relations():
    assert maximum(X, [holds(Y), holds(-X - Y * 2 + 7)]) == 7
    assert maximum(X, [holds(X - Y)]) is None
