"""The constants that the tests compute directly. Every other one is run from its definition.

Numbers, characters and fixed-width words are Python integers. Lists and arrays are tuples, and a string is the tuple of
its UTF-8 bytes. A hash table is the tuple of its pairs, in order. A value of another inductive type is its
constructor's index, followed by its fields.
"""

import math
from collections import Counter
from collections.abc import Callable
from itertools import combinations
from typing import Any

LARGEST = 1024  # bits of a number, and elements of a list


class Undefined(Exception):
    """The tests cannot compute this value."""


def stuck() -> Any:
    raise Undefined


def multiply(a: int, b: int) -> int:
    return a * b if a.bit_length() + b.bit_length() < LARGEST else stuck()


def power(base: int, exponent: int) -> int:
    return base**exponent if abs(base) < 2 or base.bit_length() * exponent < LARGEST else stuck()


def append(a: tuple, b: tuple) -> tuple:
    return a + b if len(a) + len(b) < LARGEST else stuck()


def divide(a: int, b: int) -> int:
    """Euclidean division, which is also that of natural numbers."""
    return (a - a % abs(b)) // b if b else 0


def modulo(a: int, b: int) -> int:
    return a % abs(b) if b else a


def truncated(a: int, b: int) -> int:
    return divide(abs(a), abs(b)) * (1 if (a < 0) == (b < 0) else -1)


def is_sublist(part: tuple, whole: tuple) -> bool:
    rest = iter(whole)
    return all(each in rest for each in part)


def is_pairwise(relation: Callable, items: tuple) -> bool:
    return all(relation(a)(b) for a, b in combinations(items, 2))


def decoded(string: tuple) -> tuple:
    return tuple(map(ord, bytes(string).decode()))


def encoded(characters: tuple) -> tuple:
    return tuple("".join(map(chr, characters)).encode())


def put(table: tuple, key: Any, value: Any) -> tuple:
    return tuple(sorted((dict(table) | {key: value}).items()))


HELPERS = {
    each.__name__: each
    for each in (stuck, multiply, power, append, divide, modulo, truncated, is_sublist, is_pairwise, decoded, encoded)
} | {"gcd": math.gcd, "Counter": Counter, "put": put, "dict": dict}

# Python for each constant, in terms of its arguments that are not erased.
_TEMPLATES = {
    "Nat.add Int.add": "({0}+{1})",
    "Nat.sub": "max({0}-{1},0)",
    "Int.sub Int.subNatNat": "({0}-{1})",
    "Int.neg Int.negOfNat": "(-{0})",
    "Nat.mul Int.mul": "multiply({0},{1})",
    "Nat.pow Int.pow": "power({0},{1})",
    "Nat.div Int.ediv": "divide({0},{1})",
    "Nat.mod Int.emod": "modulo({0},{1})",
    "Int.tdiv": "truncated({0},{1})",
    "Nat.gcd": "gcd({0},{1})",
    "Nat.log2": "max(({0}).bit_length()-1,0)",
    "Nat.land": "({0}&{1})",
    "Nat.lor": "({0}|{1})",
    "Nat.xor": "({0}^{1})",
    "Nat.shiftLeft": "multiply({0},power(2,{1}))",
    "Nat.shiftRight": "({0}>>{1})",
    "Int.natAbs": "abs({0})",
    "Int.toNat": "max({0},0)",
    "Nat.decEq Nat.beq instDecidableEqNat Int.decEq Int.instDecidableEq instDecidableEqBool String.decEq": "({0}=={1})",
    "instDecidableEqChar instDecidableEqString": "({0}=={1})",
    "Nat.le Nat.ble Nat.decLe Int.decLe": "({0}<={1})",
    "Nat.lt Nat.decLt Int.decLt String.decidableLT": "({0}<{1})",
    "List.length Array.size": "len({0})",
    "List.append Array.append String.append": "append({0},{1})",
    "List.reverse Array.reverse": "{0}[::-1]",
    "List.take": "{1}[:{0}]",
    "List.drop": "{1}[{0}:]",
    "List.get Array.getInternal": "{0}[{1}]",
    "Array.push List.concat": "({0}+({1},))",
    "Array.extract": "{0}[{1}:{2}]",
    "List.Mem": "({0} in {1})",
    "Array.Mem": "({1} in {0})",
    "List.Perm": "(Counter({0})==Counter({1}))",
    "List.Sublist": "is_sublist({0},{1})",
    "List.Pairwise": "is_pairwise({0},{1})",
    "String.toList": "decoded({0})",
    "String.ofList": "encoded({0})",
    "String.length": "len(decoded({0}))",
    "String.push": "({0}+encoded(({1},)))",
    "Nat.repr": "tuple(b'%d'%{0})",
    "Char.ofNat": "({0} if {0}<0xD800 else stuck())",
    "panicWithPosWithDecl outOfBounds panic panicCore Quot.mk": "{0}",  # the default value, or the representative
    # The first two arguments of these are the instances for the keys.
    "Std.DHashMap.emptyWithCapacity": "()",
    "Std.DHashMap.insert": "put({2},{3},{4})",
    "Std.DHashMap.insertIfNew": "put({2},{3},dict({2}).get({3},{4}))",
    "Std.DHashMap.erase": "tuple(pair for pair in {2} if pair[0]!={3})",
    "Std.DHashMap.contains": "({3} in dict({2}))",
    "Std.DHashMap.size": "len({2})",
    "Std.DHashMap.keys": "tuple(dict({2}))",
    "Std.DHashMap.Const.toList": "tuple((0,*pair) for pair in {2})",
    "Std.DHashMap.Const.get": "dict({2})[{3}]",
    "Std.DHashMap.Const.get?": "((1,dict({2})[{3}]) if {3} in dict({2}) else (0,))",
    "Std.DHashMap.Const.getD": "dict({2}).get({3},{4})",
    "Std.DHashMap.Const.get!": "dict({3}).get({4},{2})",
    "Quot.lift": "{0}({1})",
}
PRIMITIVES = {name: template for names, template in _TEMPLATES.items() for name in names.split()}
