import pytest

from wayfinder.runtime import native
from wayfinder.runtime.native.build import SOURCES, build, compiler


@pytest.fixture(scope="session")
def native_kernels():
    """The native paths that this CPU can run. The library is built first if the checkout lacks it."""
    if not native.LIBRARY.exists():
        if not compiler():
            pytest.skip("no C compiler")
        build(SOURCES)
        native.kernels.cache_clear()
    *kernels, _ = native.kernels()
    assert kernels
    return kernels
