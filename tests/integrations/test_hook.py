import subprocess
import sys

import yaml


def test_the_hook_shows_proofs_for_new_holes_and_never_blocks(installed, git, write, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    manifest = installed / ".pre-commit-hooks.yaml"
    (hook,) = yaml.safe_load(manifest.read_text(encoding="utf-8"))
    # In place of an environment that pre-commit would install, this one.
    hook |= {
        "language": "system",
        "entry": f'"{sys.executable}" -m {hook["entry"]}',
        "args": ["--timeout=60", "--budget=600"],
    }
    root = write("repo/.pre-commit-config.yaml", yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]})).parent
    git(root, "init")
    for arguments in (["validate-manifest", manifest], ["install"]):
        subprocess.run([sys.executable, "-m", "pre_commit", *arguments], cwd=root, check=True)

    def commit(name, text):
        write(f"repo/{name}", text)
        git(root, "add", ".")
        done = subprocess.run(["git", "commit", "-m", "More"], cwd=root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0 and not git(root, "status", "--porcelain"), done.stderr
        return done.stdout + done.stderr

    first = "theorem first (n : Nat) : n + 0 = n := sorry\n"
    assert "first is proved" in commit("A.lean", first)
    said = commit("A.lean", first + "theorem second : 1 = 2 := sorry\n")
    assert "second is open" in said and "first is" not in said
    assert "Nowhere" in commit("B.lean", "import Nowhere\nexample : True := sorry\n")
