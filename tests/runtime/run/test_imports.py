"""A hole that rests on a hole in another file."""

import subprocess

import pytest

from wayfinder import Prover

# The axiom is allowed, and out of other files' sight, so a proof of `top` must cite `low`.
LOW = """\
{header}{public}opaque f : Nat
private axiom hidden : 1 < 2 → 4 < f
@[simp] {public}theorem low : 4 < f := hidden (by sorry)
{public}opaque q : Prop
@[simp] {public}theorem never : q := False.elim (by sorry)
"""


@pytest.fixture(params=["", "module\n"], ids=["plain", "module"])
def project(request, toolchain, write, tmp_path):
    header, public = request.param, "public " * bool(request.param)
    write("lakefile.toml", 'name = "P"\n[[lean_lib]]\nname = "P"\n')
    write("P/Low.lean", LOW.format(header=header, public=public))
    write("P/Mid.lean", f"{header}{public}import P.Low\n")
    write("P/Top.lean", f"{header}import P.Mid\ntheorem top : 4 < f := by sorry\ntheorem stuck : q := by sorry\n")
    with Prover(tmp_path, offline=True, jobs=1, timeout=2, axioms=["hidden"]) as prover:
        yield prover


def statuses(report):
    return {hole.declaration: hole.status for hole in report.holes}


def test_it_is_proved_when_both_close(project, tmp_path):
    assert statuses(project.prove("P/Top.lean")) == {"top": "conditional", "stuck": "conditional"}
    both = {"low": "proved", "never": "open", "top": "proved", "stuck": "conditional"}
    assert statuses(project.prove()) == both

    (tmp_path / "P/Low.lean").chmod(0o444)
    refused = project.prove(write=True)
    assert statuses(refused)["top"] == "conditional" and not refused.to_json()["written"]

    (tmp_path / "P/Low.lean").chmod(0o644)
    assert statuses(project.prove(write=True)) == both
    log = subprocess.run(["lake", "build", "P.Top"], cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert log.stdout.count("declaration uses") == 2
