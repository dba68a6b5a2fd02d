"""These tests are seeded and quick. WAYFINDER_TEST_EFFORT multiplies their work, and WAYFINDER_TEST_SEED varies it."""

import os
import random

import pytest


@pytest.fixture(scope="session")
def effort():
    return int(os.environ.get("WAYFINDER_TEST_EFFORT", "1"))


@pytest.fixture
def chance(request):
    return random.Random(f"{os.environ.get('WAYFINDER_TEST_SEED', '0')} {request.node.name}")
