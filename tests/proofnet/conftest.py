import pytest

from wayfinder.proofnet.anchors import LEFT
from wayfinder.proofnet.packed import Packer


@pytest.fixture
def theorem():
    def theorem(name, constants, **fields):
        anchors = {"constants": dict.fromkeys(constants.split(), LEFT), "pairs": {}}
        return {"name": name, "line": 1, "hypotheses": 0, "equation": True, **anchors, **fields}

    return theorem


@pytest.fixture
def records(theorem):
    return [
        theorem("A.base", "Eq f"),
        theorem("A.helper", "Eq f g", cited=["A.base"], words=["simp"]),
        theorem("A.top_left", "Eq g rare", cited=["A.helper"], used=["B.«odd name»"], hypotheses=3),
        theorem("B.«odd name»", "Eq h"),
        theorem("f", "f", definition=True),
    ]


@pytest.fixture
def packer():
    return Packer()
