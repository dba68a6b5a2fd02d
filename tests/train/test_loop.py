import json
import os
import socket
import subprocess
import sys

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file
from transformers import AutoModel

from wayfinder.cli.main import main
from wayfinder.errors import WayfinderError
from wayfinder.runtime.inference.guide import load_guide
from wayfinder.train.loop import train
from wayfinder.train.model import load
from wayfinder.train.recipe import load_recipe


@pytest.fixture(scope="module")
def trained(toy_steps, tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, train(toy_steps, load_recipe("base", tiny("steps=80")), out)


@pytest.fixture(scope="module")
def bundle(trained, tmp_path_factory):
    from wayfinder.export.bundle import export_bundle  # Training needs no optimum, and runs where there is none.

    out = tmp_path_factory.mktemp("bundle")
    export_bundle(load(trained[0]), out)
    return out


def weights(folder):
    return load_file(folder / "model.safetensors") | load_file(folder / "heads.safetensors")


def test_it_learns_and_leaves_a_transformers_checkpoint_with_curves(trained):
    out, result = trained
    assert result.after["family_accuracy"] == 1 > result.after["commonest_family"]
    assert AutoModel.from_pretrained(out).config.hidden_size == 32
    assert {path.suffix for path in out.rglob("*") if path.is_file()} == {".json", ".safetensors", ".svg"}
    first, *_, last, _ = json.loads((out / "trainer" / "curves.json").read_text())
    assert last["navigation_loss"] < first["navigation_loss"] / 2


def test_the_guide_reads_what_was_learned(bundle, toy_steps):
    guide = load_guide(bundle)
    both, equation, bound = (guide.read(step.goal) for step in toy_steps[:3])
    assert [max(each.families, key=each.families.get) for each in (both, bound)] == ["construction", "decision"]
    assert bound.anchors["omega-solvable"] > 0.5 > equation.anchors["omega-solvable"]
    assert bound.directions["DOMAIN"][0] > 0.5
    assert both.progress > bound.progress
    assert both.critic > bound.critic
    premises = [f"{name}_reverse : ∀ (l : List Nat), {name} (reverse l) = {name} l" for name in ("sum", "length")]
    assert (guide.embed_premises(premises) @ equation.embedding).argmax() == 1


def test_a_killed_run_resumes_to_the_same_weights(toy_steps, tiny, tmp_path):
    recipe = load_recipe("base", tiny("steps=7 save_every=3 dropout=0.1"))
    train(toy_steps, recipe, tmp_path / "whole")

    def kill(step):
        if step == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(toy_steps, recipe, tmp_path / "cut", report=kill)
    assert train(toy_steps, recipe, tmp_path / "cut", minutes=0).step == 4
    seen = []
    train(toy_steps, recipe, tmp_path / "cut", report=seen.append)
    assert seen == [5, 6, 7]
    torch.testing.assert_close(weights(tmp_path / "cut"), weights(tmp_path / "whole"), rtol=0, atol=0)


def test_another_run_and_other_files_are_not_overwritten(trained, toy_steps, tiny, write):
    recipe = load_recipe("base", tiny("steps=80 seed=1"))
    with pytest.raises(WayfinderError, match="differs in: seed"):
        train(toy_steps, recipe, trained[0])
    with pytest.raises(WayfinderError, match="neither empty nor"):
        train(toy_steps, recipe, write("mine/config.json", "{}").parent)


def test_held_out_modules_are_never_learned_from(toy_steps, tiny, tmp_path):
    with pytest.raises(WayfinderError, match="no steps to train on"):
        train(toy_steps[len(toy_steps) // 2 :], load_recipe("base", tiny()), tmp_path)


def test_tuning_starts_from_the_outputs_of_the_bundle(trained, bundle, toy_data, toy_steps, tmp_path):
    def run(*arguments):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    run("train", toy_data, "--from", bundle, "--set", "steps=0", "--out", tmp_path / "start")
    run("export", tmp_path / "start", "--out", tmp_path / "again")
    first, again = (load_guide(folder).read(toy_steps[0].goal) for folder in (bundle, tmp_path / "again"))
    assert again.anchors == pytest.approx(first.anchors, abs=1e-6)
    assert "before" in run("train", toy_data, "--from", bundle, "--set", "steps=2", "--out", tmp_path / "tuned")
    assert not torch.equal(*(weights(tmp_path / name)["navigator_out.bias"] for name in ("start", "tuned")))


def test_two_processes_share_the_work(toy_data, toy_steps, tiny, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    group = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    command = [sys.executable, "-m", "wayfinder", "train", toy_data, "--out", tmp_path / "two"]
    command += [f"--set={setting}" for setting in tiny("steps=3")]
    ranks = [
        subprocess.Popen(command, env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank}, stdout=subprocess.PIPE)
        for rank in "01"
    ]
    try:
        said = [rank.communicate(timeout=600)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    assert [b"Trained for 3 steps" in each for each in said] == [True, False]
    train(toy_steps, load_recipe("base", tiny("steps=3")), tmp_path / "one")
    assert not torch.equal(*(weights(tmp_path / name)["navigator_out.bias"] for name in ("one", "two")))
