import json
from pathlib import Path

from click.testing import CliRunner

from wayfinder.cli import doctor
from wayfinder.cli.main import main
from wayfinder.runtime.project.toolchain import VERSION


def test_a_whole_install(toolchain):
    done = CliRunner().invoke(main, ["doctor", "--json", "--prove"], catch_exceptions=False)
    facts = json.loads(done.stdout)
    assert (done.exit_code, facts["lean"]) == (0, VERSION), facts["problems"]
    assert Path(facts["model"], "encoder.onnx").is_file() and Path(facts["network"]).is_file()
    assert (facts["op_library"] is None) == (facts["kernel"] == "stock")


def test_each_fault_has_its_remedy(tmp_path, write, monkeypatch):
    write("wayfinder.toml", 'model = "."')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(doctor, "SHIPPED_NETWORK", write("network.sqlite", "not a database" * 99))
    nowhere = dict.fromkeys(("PATH", "ELAN_HOME", "WAYFINDER_DATA"), str(tmp_path))
    done = CliRunner().invoke(main, ["doctor"], env={**nowhere, "WAYFINDER_KERNEL": "stock"}, catch_exceptions=False)
    assert done.exit_code == 1
    for remedy in ("--install-lean", "wayfinder export", "Install Wayfinder again", "GCC or Clang", "Install git"):
        assert remedy in done.stdout
