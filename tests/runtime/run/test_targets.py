import pytest

from wayfinder.errors import WayfinderError
from wayfinder.runtime.run.changed import Difference
from wayfinder.runtime.run.targets import MAX_GOAL, MAX_HOLES, find_targets, goal_target
from wayfinder.settings import Settings

HOLE = "example : True := sorry\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names(*paths, **options):
    targets, problems = find_targets(paths, options)
    assert not problems
    return [target.name for target in targets if not target.excluded]


def test_a_folder_gives_each_visible_file_with_holes_once(write, tmp_path):
    for name in ("A.lean", "sub/B.lean", ".lake/C.lean", ".hidden/D.lean", "E.txt"):
        write(name, HOLE)
    write("Done.lean", "-- no sorry left\n")
    (tmp_path / "Link.lean").symlink_to("A.lean")
    assert names(".", "A.lean") == ["A.lean", "sub/B.lean"]


def test_no_path_means_the_whole_project(write, tmp_path, monkeypatch):
    for name in ("lakefile.toml", "A.lean", "sub/B.lean"):
        write(name, HOLE)
    monkeypatch.chdir("sub")
    assert names() == ["../A.lean", "../sub/B.lean"]


def test_a_line_picks_holes_unless_the_file_is_named_too(write):
    write("A.lean", HOLE)
    assert find_targets(["A.lean:3", "A.lean:4:2"], {})[0][0].places == {(3, None), (4, 2)}
    assert not find_targets(["A.lean:3", "A.lean"], {})[0][0].places


@pytest.mark.parametrize("pattern", ["Ex", "Ex/", "./Ex", "Ex/*", "Ex/**/*.lean", "**/One.lean", "Ex\\One.lean"])
def test_exclude(write, pattern):
    write("wayfinder.toml", f"exclude = ['{pattern}']")
    write("Ex/One.lean", HOLE)
    write("Extra.lean", HOLE)
    assert names() == ["Extra.lean"]


def test_a_bad_path_does_not_stop_the_others(write):
    write("A.lean", HOLE)
    write("notes.md", HOLE)
    write("Many.lean", HOLE * (MAX_HOLES + 1))
    targets, problems = find_targets(["Gone.lean", "notes.md", "Many.lean", "x" * 5000, "A.lean"], {})
    assert [target.name for target in targets] == ["A.lean"]
    assert [problem.file for problem in problems] == ["Gone.lean", "notes.md", "x" * 5000, "Many.lean"]


@pytest.mark.parametrize(
    ("goal", "imports"),
    [(" ", []), ("x" * (MAX_GOAL + 1), []), ("sorry = 1", []), ("True", ["A\n#eval 1"])],
    ids=range(4),
)
def test_a_bad_goal_is_refused_without_lean(tmp_path, goal, imports):
    with pytest.raises(WayfinderError):
        goal_target(goal, imports, Settings(), tmp_path)


def test_changed_files(write, git, tmp_path):
    for name in ("Same", "Edited", "Moved"):
        write(f"{name}.lean", f"-- {name}\n" * 9 + HOLE)
    git(tmp_path, commit=True)
    git(tmp_path, "mv", "Moved.lean", "Neuer Näme.lean")
    write("Edited.lean", HOLE * 2)
    write("Untracked.lean", HOLE)
    earlier = {target.name: target.earlier[:9] for target in find_targets([], {"changed": "HEAD"})[0]}
    assert earlier == {"Edited.lean": "-- Edited", "Neuer Näme.lean": "-- Moved\n", "Untracked.lean": ""}


def test_a_missing_revision_is_explained(write, git, tmp_path):
    write("origin/A.lean", HOLE)
    with pytest.raises(WayfinderError, match="needs a git repository"):
        names("origin", changed="HEAD")
    git(tmp_path / "origin", commit=True)
    write("origin/B.lean", HOLE)
    git(tmp_path / "origin", commit=True)
    git(tmp_path, "clone", "-q", "--depth=1", (tmp_path / "origin").as_uri(), "shallow")
    with pytest.raises(WayfinderError, match=r"(?s)shallow clone.*fetch-depth"):
        names("shallow", changed="HEAD~1")
    with pytest.raises(WayfinderError, match="knows no revision"):
        names("origin", changed="--output=x")


def test_changed_declarations():
    a, b = "theorem a : p := by\n  sorry\n", "theorem b : p := by\n  sorry\n"
    assert Difference(b + a, a).is_changed(1, 2) and not Difference(b + a, a).is_changed(3, 4)
    assert not Difference(a, f"{a}  -- a remark\n\n{b}").is_changed(1, 2)
    assert Difference(a, f"{a}  done\n").is_changed(1, 2)
    assert Difference(a + a, a).is_changed(3, 4)
