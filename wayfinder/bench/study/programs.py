"""A random Lean program, from a seed. It needs only core Lean."""

import random
from dataclasses import dataclass

from wayfinder.bench.study.expressions import LIST, NAT, Definition, Writer
from wayfinder.bench.study.loops import loop
from wayfinder.bench.study.recursions import in_step, inductive, summaries, transformer

RECURSIONS, LOOPS = 9, 2  # in one program


@dataclass(frozen=True)
class Program:
    types: tuple[str, ...]  # their declarations
    definitions: tuple[Definition, ...]

    @property
    def text(self) -> str:
        return "\n".join([*self.types, *(each.text for each in self.definitions)])


def program(seed: int) -> Program:
    """Most of its functions are about one type, so that they can be composed."""
    writer = Writer(chance := random.Random(seed))
    names = [f"T{at}" for at in range(chance.choice((0, 1, 1, 1, 2)))]
    types = tuple(inductive(writer, name) for name in names)
    main = names[0] if names else chance.choice((LIST, LIST, LIST, NAT))
    subjects = [*[main] * 7, LIST, LIST, NAT, *names]
    definitions: list[Definition] = []
    for at in range(RECURSIONS + LOOPS):
        name, subject = f"f{at}", chance.choice(subjects)
        if at >= RECURSIONS:
            made = [loop(writer, name)]
        elif at % 2:
            made = [*summaries(writer, name, subject)]
        elif len(writer.constructors[subject]) == 2 and writer.happens(0.2):
            made = [in_step(writer, name, subject)]
        else:
            made = [transformer(writer, name, subject, subject if writer.happens(0.7) else chance.choice(subjects))]
        definitions += made
        writer.functions += [each.form for each in made[:1] if at < RECURSIONS]
    return Program(types, (*definitions,))
