import pytest

from wayfinder.errors import WayfinderError
from wayfinder.settings import Settings, load_settings


def test_options_come_before_the_file_and_the_file_before_the_defaults(write, tmp_path):
    write("wayfinder.toml", 'timeout = 3\njobs = 4\nallow-conditional = true\nmodel = "m"\nwithout = ["spread"]\n')
    (tmp_path / "deep").mkdir()
    assert load_settings(tmp_path / "deep", {"jobs": 1}) == Settings(
        timeout=3.0, jobs=1, allow_conditional=True, model=tmp_path / "m", without=frozenset({"spread"})
    )


def test_a_file_saved_on_windows_is_read(write, tmp_path):
    write("wayfinder.toml", '\ufeffaxioms = "native"\r\ntactics = ["simp [×]"]\r\n')
    assert load_settings(tmp_path) == Settings(axioms=("native",), tactics=("simp [×]",))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("timout = 3", "Did you mean `timeout`"),
        ('timeout = "3"', "must be a number"),
        ("timeout = nan", "above 0"),
        ("jobs = true", "whole number"),
        ("jobs = 0", "above 0"),
        ('without = ["brain"]', "one of model, network"),
        ("exclude = [1]", "must be a string"),
        ("[wayfinder]\njobs = 1", "under no heading"),
        ("timeout = = 3", "line 1"),
        ('cluster = "tcp://elsewhere:1"', "cannot name a cluster"),
        ("jobs = 1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(write, tmp_path, text, words):
    write("wayfinder.toml", text)
    with pytest.raises(WayfinderError, match=words) as caught:
        load_settings(tmp_path)
    assert "wayfinder.toml" in str(caught.value)
