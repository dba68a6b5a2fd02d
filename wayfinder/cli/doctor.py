"""`wayfinder doctor`."""

import json
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from wayfinder import Prover, __version__
from wayfinder.errors import WayfinderError
from wayfinder.folders import SHIPPED_MODEL, SHIPPED_NETWORK, cache_folder, cache_root
from wayfinder.runtime import native
from wayfinder.runtime.project.files import project_toolchain
from wayfinder.runtime.project.toolchain import VERSION
from wayfinder.settings import find_settings, load_settings

EXTRAS = {"train": "torch", "export": "optimum", "cluster": "distributed", "plot": "matplotlib", "lean": "rattler"}
Facts = dict[str, Any]


@dataclass(frozen=True)
class Check:
    name: str
    look: Callable[[Facts], str]  # notes its facts, and says what it found or raises what is wrong
    needed: bool = True  # if not, Wayfinder works without it, more slowly


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.option("--install-lean", is_flag=True, help=f"Install Lean {VERSION}, unless you have it or elan can fetch it.")
@click.option("--prove", is_flag=True, help="Also build the worker, if need be, and prove a goal with it.")
def command(as_json: bool, install_lean: bool, prove: bool) -> None:
    """Check the install, and say how to mend it.

    It checks the Lean and the settings that the current folder would use. Exits 1 if Wayfinder cannot work here.
    """
    if install_lean:
        from wayfinder.runtime.project.install import pinned_toolchain

        pinned_toolchain()
    facts: Facts = {"wayfinder": __version__, **dict.fromkeys(("lean", "model", "network", "op_library", "kernel"))}
    facts["extras"] = [extra for extra, module in EXTRAS.items() if find_spec(module)]
    facts["problems"] = []
    for check in (*CHECKS, *([Check("proving", _proving)] if prove else [])):
        try:
            mark, words = click.style("ok     ", fg="green"), check.look(facts)
        except (WayfinderError, OSError) as error:
            mark = click.style("error  ", fg="red") if check.needed else click.style("warning", fg="yellow")
            words = str(error)
            facts["problems"].append({"check": check.name, "needed": check.needed, "message": words})
        if not as_json:
            click.echo(f"{mark} {check.name:9} " + words.replace("\n", "\n" + " " * 18))
    facts["ok"] = not any(problem["needed"] for problem in facts["problems"])
    click.echo(json.dumps(facts, indent=1) if as_json else f"Extras installed: {', '.join(facts['extras']) or 'none'}.")
    raise click.exceptions.Exit(0 if facts["ok"] else 1)


def _cache(facts: Facts) -> str:
    facts["cache"] = str(cache_root())
    try:
        with tempfile.TemporaryFile(dir=cache_folder("scratch")) as probe:
            probe.write(b"room")
    except OSError as error:
        raise WayfinderError(
            f"Cannot write to {cache_root()}: {error.strerror}.", "WAYFINDER_CACHE moves it."
        ) from error
    return facts["cache"]


def _settings(facts: Facts) -> str:
    load_settings(Path.cwd())
    return ", ".join(map(str, find_settings(Path.cwd()))) or "the defaults"


def _lean(facts: Facts) -> str:
    toolchain = project_toolchain(Path.cwd(), offline=True)
    facts.update(lean=toolchain.version, lean_root=str(toolchain.root))
    untested = "" if toolchain.version == VERSION else f" (Wayfinder has been run only with {VERSION})"
    return f"{toolchain.version} in {toolchain.root}{untested}"


def _compiler(facts: Facts) -> str:
    if not facts["lean"]:
        return "not checked without Lean"
    toolchain = project_toolchain(Path.cwd(), offline=True)
    done = subprocess.run([toolchain.program("leanc"), "--version"], env=toolchain.environment(), capture_output=True)
    if done.returncode:
        raise WayfinderError(
            "Lean finds no C compiler, so the worker runs in Lean's interpreter, which is slower.",
            "Install GCC or Clang as `cc`.",
        )
    return done.stdout.decode(errors="replace").partition("\n")[0]


def _ops(facts: Facts) -> str:
    facts["kernel"] = native.kernel()
    if not (library := native.op_library()):
        raise WayfinderError(
            "The ternary ops are not in use, so the model runs on slower stock ops.", native.BUILD_REMEDY
        )
    facts["op_library"] = str(library)
    return f"{facts['kernel']} in {library}"


def _model(facts: Facts) -> str:
    from wayfinder.runtime.inference.guide import load_guide

    bundle = load_settings(Path.cwd()).model or SHIPPED_MODEL
    load_guide(bundle).read("⊢ True")
    facts["model"] = str(bundle)
    return facts["model"]


def _network(facts: Facts) -> str:
    try:
        with closing(sqlite3.connect(f"{SHIPPED_NETWORK.as_uri()}?mode=ro&immutable=1", uri=True)) as database:
            state = database.execute("PRAGMA quick_check").fetchone()[0]
            if not database.execute("SELECT 1 FROM entities LIMIT 1").fetchone():
                state = "it is empty"
    except sqlite3.Error as error:
        state = str(error)
    if state != "ok":
        raise WayfinderError(f"The proof network {SHIPPED_NETWORK} is damaged: {state}.", "Install Wayfinder again.")
    facts["network"] = str(SHIPPED_NETWORK)
    return facts["network"]


def _git(facts: Facts) -> str:
    if not (git := shutil.which("git")):
        raise WayfinderError("There is no `git` on PATH. --changed and Lake's dependencies need it.", "Install git.")
    return git


def _proving(facts: Facts) -> str:
    with Prover(offline=True, no_cache=True, jobs=1) as prover:
        result = prover.prove_goal("∀ a b : Nat, a + b = b + a")
    if result.status != "proved":
        raise WayfinderError(f"A trivial goal was not proved: {result.reason}", "Try `wayfinder cache clear`.")
    return f"a + b = b + a, by {result.proof}"


CHECKS = (
    Check("cache", _cache),
    Check("settings", _settings),
    Check("lean", _lean),
    Check("compiler", _compiler, needed=False),
    Check("ops", _ops, needed=False),
    Check("model", _model),
    Check("network", _network),
    Check("git", _git, needed=False),
)
