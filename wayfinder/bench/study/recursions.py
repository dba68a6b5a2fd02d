"""Random inductive types, and random functions by structural recursion."""

from collections.abc import Iterator, Sequence

from wayfinder.bench.study.expressions import (
    BOOL,
    LIST,
    NAT,
    OPERATIONS,
    PROP,
    Definition,
    Form,
    Guess,
    Operation,
    Typed,
    Writer,
    binders,
)

KEY = Typed("k", NAT)


def inductive(writer: Writer, name: str) -> str:
    """Its declaration. The writer learns its constructors."""
    pick = writer.chance.choice
    shapes: list[list[str]] = [pick([[], [], [NAT]])]
    for _ in range(pick((1, 1, 2, 2, 3))):
        fields = [name] * pick((1, 1, 2, 2)) + pick([[], [NAT], [NAT], [NAT], [NAT], [BOOL], [LIST], [NAT, NAT]])
        shapes.append(writer.chance.sample(fields, len(fields)))
    writer.constructors[name] = tuple(
        Form(f"({name}.c{at}{' {}' * len(fields)})", (*fields,), name) for at, fields in enumerate(shapes)
    )
    lines = (f"  | c{at} : {' → '.join([*fields, name])}\n" for at, fields in enumerate(shapes))
    return f"inductive {name} where\n{''.join(lines)}"


def summaries(writer: Writer, name: str, subject: str) -> Iterator[Definition]:
    """A function that joins what each constructor adds; and often the same again, with an accumulator."""
    operation = writer.chance.choice(OPERATIONS)
    keys = [KEY] * writer.happens(0.6 if operation.type in (BOOL, PROP) else 0.25)
    arms: list[tuple[str, list[str | list[str]]]] = []  # a part is a share, or the arguments of a recursive call
    for _, pattern, children, payload in _cases(writer, subject):
        scope = [*payload, *keys]
        passed = [_passed(writer, each, payload) for each in keys]
        parts: list[str | list[str]] = [[child, *passed] for child in children]
        if writer.happens(0.9 if payload else 0.6 if children and operation.type == NAT else 0.05):
            parts.append(writer.share(operation, scope))
        arms.append((pattern, writer.chance.sample(parts, len(parts))))
    parameters = (Typed("t", subject), *keys)
    bodies = [
        (pattern, operation.joined([each if isinstance(each, str) else _call(name, each) for each in parts]))
        for pattern, parts in arms
    ]
    yield (direct := Definition(name, parameters, operation.type, _match("t", bodies)))
    if operation.type != PROP and writer.happens(0.5):
        yield from _accumulating(writer, direct, operation, arms)


def _accumulating(
    writer: Writer, direct: Definition, operation: Operation, arms: Sequence[tuple[str, list[str | list[str]]]]
) -> Iterator[Definition]:
    name, is_local, order = f"{direct.name}a", writer.happens(0.5), writer.chance.choice((1, -1))
    is_last, bodies = writer.happens(0.75), []
    for pattern, parts in arms:
        body = "acc"
        # With the shares first, the recursive call is the last thing that it does.
        for part in sorted(parts[::order], key=lambda each: is_last and not isinstance(each, str)):
            if isinstance(part, str):
                body = operation.joined([body, part][::order])
            else:
                body = _call("go" if is_local else name, [*part, body])
        bodies.append((pattern, body))
    parameters, own = (*direct.parameters, Typed("acc", operation.type)), [each.text for each in direct.parameters]
    if is_local:
        inner = f"go {binders(parameters)} : {operation.type} :={_match('t', bodies, '    ')}"
        made = direct._replace(name=name, body=f" {_call('go', [*own, operation.unit])}\nwhere\n  {inner}")
    else:
        made = Definition(name, parameters, operation.type, _match("t", bodies))
    start = made.call if is_local else made.form(*own, operation.unit)
    yield made._replace(guesses=(Guess(direct.parameters, f"{start} = {direct.call}"),))


def transformer(writer: Writer, name: str, subject: str, result: str) -> Definition:
    """A function that builds a value, mostly in the shape of the one that it takes apart."""
    other = Typed("u", result)
    extra = writer.chance.choice([[], [], [], [KEY], [KEY], [other], [other], [other]])
    accumulates = other in extra and writer.happens(0.35)
    bodies = []
    for constructor, pattern, children, payload in _cases(writer, subject):
        scope = [*payload, *(each for each in extra if each == KEY)]
        calls = [_call(name, [child, *(_passed(writer, each, payload) for each in extra)]) for child in children]
        if not children and other in extra:
            body = writer.built(result, ["u"], scope, writer.chance.choice((0, 0, 0, 1)))
        elif accumulates:
            body = writer.built(result, ["u"], scope)
            for child in writer.chance.sample(children, len(children)):
                body = _call(name, [child, body])
        elif subject == result and writer.happens(0.4 if KEY in extra and not children else 0.7):
            body = _rebuilt(writer, constructor, calls, children, payload, scope)
        else:
            body = writer.built(result, calls, scope)
        if children and not accumulates and any(each.type == NAT for each in payload) and writer.happens(0.35):
            kept = [pattern] if subject == result and writer.happens(0.5) else calls
            otherwise = writer.built(result, kept, scope[::-1], 1 if kept == calls else 2)
            body = f"if {writer.test(scope)} then {body} else {otherwise}"
        bodies.append((pattern, body))
    return Definition(name, (Typed("t", subject), *extra), result, _match("t", bodies))


def in_step(writer: Writer, name: str, subject: str) -> Definition:
    """A function that takes two values apart together."""
    second = writer.chance.choice((NAT, subject))
    result = writer.chance.choice((subject, subject, BOOL))
    bodies = []
    for _, pattern, children, payload in _cases(writer, subject):
        for _, other, others, more in _cases(writer, second, "b"):
            scope = [*payload, *more]
            calls = [_call(name, [child, others[at % len(others)]]) for at, child in enumerate(children) if others]
            if result == BOOL:
                tests = [f"(decide ({writer.test(scope)}))"] * bool(calls and scope and writer.happens(0.6))
                body = " && ".join([*tests, *calls]) or str(not children or writer.happens(0.2)).lower()
            elif calls:
                body = writer.built(result, calls, scope, writer.chance.choice((0, 2, 2)))
            else:
                kept = [[], [pattern], [pattern], *[[other]] * 2 * (second == result)]
                body = writer.built(result, writer.chance.choice(kept), scope, 0)
            bodies.append((f"{pattern}, {other}", body))
    return Definition(name, (Typed("t", subject), Typed("u", second)), result, _match("t, u", bodies))


def _rebuilt(
    writer: Writer,
    constructor: Form,
    calls: Sequence[str],
    children: Sequence[str],
    payload: Sequence[Typed],
    scope: Sequence[Typed],
) -> str:
    """The same constructor, with its children perhaps swapped or left alone, and its numbers perhaps changed."""
    below = [call if not at or writer.happens(0.75) else children[at] for at, call in enumerate(calls)]
    below = below[:: writer.chance.choice((1, 1, -1))]
    fields = [writer.number([each, *scope[len(payload) :]]) if each.type == NAT else each.text for each in payload]
    return constructor(*((below if each == constructor.result else fields).pop(0) for each in constructor.parameters))


def _cases(writer: Writer, subject: str, stem: str = "a") -> Iterator[tuple[Form, str, list[str], list[Typed]]]:
    """Each constructor with its pattern, its recursive fields and its other fields."""
    for constructor in writer.constructors[subject]:
        fields = [Typed(f"{stem}{at}", each) for at, each in enumerate(constructor.parameters)]
        children = [each.text for each in fields if each.type == subject]
        payload = [each for each in fields if each.type != subject or subject == NAT]
        yield constructor, constructor(*(each.text for each in fields)), children, payload


def _passed(writer: Writer, parameter: Typed, payload: Sequence[Typed]) -> str:
    """What a recursive call gets for a parameter."""
    if parameter != KEY or writer.happens(0.75):
        return parameter.text
    return writer.chance.choice(["(k + 1)", *(each.text for each in payload if each.type == NAT)])


def _call(name: str, arguments: Sequence[str]) -> str:
    return f"({name} {' '.join(arguments)})"


def _match(subject: str, arms: Sequence[tuple[str, str]], indent: str = "  ") -> str:
    return f"\n{indent}match {subject} with" + "".join(f"\n{indent}| {pattern} => {body}" for pattern, body in arms)
