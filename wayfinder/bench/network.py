"""The proof network's size, speed and memory at a chosen number of declarations, grown from a real library."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from random import Random

import numpy as np
import psutil

from wayfinder.proofnet.anchors import Record
from wayfinder.proofnet.navigate import Query, navigate
from wayfinder.proofnet.network import Network
from wayfinder.proofnet.packed import Packer
from wayfinder.proofnet.store import Store
from wayfinder.runtime.inference.guide import load_guide
from wayfinder.runtime.premises.features import GoalFeatures
from wayfinder.runtime.premises.indexer import Folders, read_modules
from wayfinder.runtime.premises.ranker import load_ranker
from wayfinder.runtime.premises.ranking import shortlist

Modules = Sequence[tuple[str, Sequence[Record]]]
# Copies of the library share this many of its commonest constants, as the fields of one large library do.
SHARED_CONSTANTS = 500
UNFIT = {"fits": (), "rewrites": (), "forward": (), "occurs": False, "occursBack": False, "ready": False}


def measure_network(
    folders: Folders, modules: Sequence[str], declarations: int, queries: int = 300
) -> dict[str, float]:
    """Times are CPU times, so that they hold on a busy machine. A query is all of ranking but Lean's unification."""
    with tempfile.TemporaryDirectory() as scratch:
        list(read_modules(folders, modules[:1]))  # Compiling the indexer is no part of indexing.
        started = _cpu_seconds()
        real = list(read_modules(folders, modules))
        _write(Path(scratch, "real.sqlite"), real)
        seconds = _cpu_seconds() - started
        theorems = [record for _, records in real for record in records if not record.get("definition")]
        _write(path := Path(scratch, "grown.sqlite"), grown(real, declarations))
        goals = Random(0).choices(theorems, k=queries)
        # A process of its own, whose memory holds nothing of the above.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            figures = pool.submit(_query, path, goals).result()
        return {
            "theorems read": len(theorems),
            "theorems indexed a second": len(theorems) / seconds,
            "megabytes on disk": path.stat().st_size / 1e6,
            **figures,
        }


def grown(modules: Modules, declarations: int) -> Iterator[tuple[str, Sequence[Record]]]:
    """The modules, then renamed copies of them, until there are that many declarations."""
    uses = Counter(constant for _, records in modules for record in records for constant in record["constants"])
    shared, copy = {constant for constant, _ in uses.most_common(SHARED_CONSTANTS)}, 0
    while uses:
        for module, records in modules:
            if declarations <= 0:
                return
            records = records[:declarations]
            declarations -= len(records)
            yield f"{module}{copy}", [_renamed(record, f"C{copy}.", shared) for record in records] if copy else records
        copy += 1


def _renamed(record: Record, prefix: str, shared: set[str]) -> Record:
    def anchors(labels: Mapping[str, int]) -> dict[str, int]:
        return {
            label if shared.issuperset(label.split()[::2]) else prefix + label: place for label, place in labels.items()
        }

    return {
        **record,
        "name": prefix + record["name"],
        "constants": anchors(record["constants"]),
        "pairs": anchors(record["pairs"]),
        "cited": [prefix + name for name in record.get("cited", ())],
        "used": [prefix + name for name in record.get("used", ())],
    }


def _write(path: Path, modules: Iterable[tuple[str, Sequence[Record]]]) -> None:
    packer = Packer()
    with closing(Store(path, writable=True)) as store:
        store.put([("", packer.declarations(module, records)) for module, records in modules], packer)


def _query(path: Path, goals: Sequence[Record]) -> dict[str, float]:
    load_guide().read("⊢ True")  # The memory is that of a prover, which has the model too.
    started = time.process_time()
    with closing(Store(path)) as store:
        library = Network(filter(None, (store.get(*each) for each in store.contents().items())))
    library.warm()
    opening = time.process_time() - started
    network, ranking, navigating = Network([], below=library), [], []
    for goal in goals:
        started = time.process_time()
        features = GoalFeatures.of(network, goal, goal["name"], network.named([]))
        shortlist(network, features, load_ranker(), lambda names: [UNFIT] * len(names))
        ranking.append((middle := time.process_time()) - started)
        navigate(network, Query(features.directions, [f"const:{constant}" for constant in goal["constants"]]))
        navigating.append(time.process_time() - middle)
    return {
        "declarations": library.size,
        "milliseconds to open": 1000 * opening,
        "milliseconds to rank, median": 1000 * float(np.median(ranking)),
        "milliseconds to rank, 95th percentile": 1000 * float(np.percentile(ranking, 95)),
        "milliseconds to navigate, 95th percentile": 1000 * float(np.percentile(navigating, 95)),
        "megabytes resident": psutil.Process().memory_info().rss / 1e6,
    }


def _cpu_seconds() -> float:
    """Of this process and of the children that have ended."""
    return sum(psutil.Process().cpu_times()[:4])
