from wayfinder.runtime.lean.backend import Outcome
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.search.tree import Edge, Node, select, update


def node(worth=None):
    made = Node(None)
    if worth:
        made.offer(Move(Kind("simp"), "simp"), worth)
    update(made)
    return made


def join(parent, *children, promise=1.0):
    edge = Edge(parent, Move(Kind("cases"), "cases x"), Outcome(0), children, promise)
    parent.edges.append(edge)
    for child in children:
        child.parents.append(edge)
    update(parent)


def test_a_move_below_is_worth_its_share():
    root, near, far = node(3), node(5), node(100)
    join(root, near, promise=0.5)
    join(root, far, promise=0.04)
    order = []
    while choice := select(root):
        order.append(choice[0])
        update(choice[0])
    assert order == [far, root, near]


def test_the_least_likely_goal_goes_first_and_a_false_one_ends_the_branch():
    root, easy, hard = node(), node(9), node(1)
    hard.prospect = 0.1
    join(root, easy, hard)
    assert select(root)[0] is hard
    hard.counterexample = []
    update(hard)
    assert select(root) is None


def test_a_shared_goal_is_proved_for_all_that_need_it():
    root, left, right, shared = node(), node(), node(), node(1)
    join(left, shared)
    join(right, shared)
    join(root, left, right)
    assert root.reaches(shared) and not shared.reaches(root)
    join(shared)
    assert root.proof and left.proof and right.proof
