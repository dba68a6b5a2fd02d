"""Picks the backend for a file."""

from wayfinder.runtime.backends.base import Backend
from wayfinder.runtime.backends.worker import Worker
from wayfinder.runtime.toolchain import LeanFile
from wayfinder.settings import Settings


def open_backend(file: LeanFile, settings: Settings) -> Backend:
    return Worker(file, settings)
