"""The problems of one random program."""

import random
from dataclasses import replace
from itertools import islice

from wayfinder.bench.study.programs import Program, program
from wayfinder.bench.study.solver import Posed, Solver, posed
from wayfinder.bench.study.statements import Explorer, probe
from wayfinder.runtime.lean.backend import State
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.lemmas.vocabulary import Vocabulary


def generated(solver: Solver, seed: int, count: int) -> list[Posed]:
    accepted, state = _accepted(solver, program(seed))
    vocabulary = Vocabulary(solver.document.backend)
    vocabulary.enter(state)
    if not (shown := vocabulary.sequent(state, whole=True)):
        return []
    types = probe(accepted.definitions)[1]
    sorts = {name: each.sort for name, each in zip(types, shown.variables, strict=True) if each.sort}
    explorer = Explorer(Tester(vocabulary), sorts, accepted.definitions, random.Random(seed))
    return [
        Posed(f"program.{seed}.{at}", posed(accepted.text, f": {each.text}"), each.about)
        for at, each in enumerate(islice(explorer.statements(), count))
    ]


def _accepted(solver: Solver, made: Program) -> tuple[Program, State]:
    """The program without the definitions that Lean refuses, and a state below it."""
    while True:
        elaboration = solver.load(posed(made.text, probe(made.definitions)[0]))
        if not elaboration.errors:
            return made, solver.document.backend.states(elaboration.holes[0])[0]
        above = "\n".join(made.text.split("\n")[: elaboration.errors[0].start.line])
        bad = [each for each in made.definitions if f"def {each.name} " in above][-1]
        made = replace(made, definitions=tuple(each for each in made.definitions if each != bad))
