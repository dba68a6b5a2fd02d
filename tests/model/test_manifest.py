import json

import pytest

from wayfinder.errors import WayfinderError
from wayfinder.model.manifest import ENCODER, FORMAT, MANIFEST, NAVIGATOR, check_bundle, write_manifest
from wayfinder.runtime.inference.session import open_bundle


@pytest.fixture
def bundle(tmp_path):
    for name in (ENCODER, NAVIGATOR, "config.json"):
        (tmp_path / name).write_text(name)
    write_manifest(tmp_path, "ternary")
    return tmp_path


def test_a_whole_bundle_passes_beside_other_files(bundle):
    (bundle / "notes.txt").write_text("mine")
    assert check_bundle(bundle).precision == "ternary"


@pytest.mark.parametrize("name", [ENCODER, NAVIGATOR, "config.json", MANIFEST])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-1])])
def test_a_missing_or_cut_file_is_named_with_the_remedy(bundle, name, damage):
    damage(bundle / name)
    with pytest.raises(WayfinderError, match=rf"(?s){name}.*wayfinder export"):
        check_bundle(bundle)


@pytest.mark.parametrize("text", ["[]", "null", "{}", '{"format": 1}', '{"format": 1, "precision": "x", "files": {}}'])
def test_a_manifest_of_the_wrong_shape_is_damage(bundle, text):
    (bundle / MANIFEST).write_text(text)
    with pytest.raises(WayfinderError, match="damaged"):
        check_bundle(bundle)


@pytest.mark.parametrize(("version", "remedy"), [(FORMAT + 1, "Upgrade Wayfinder"), (FORMAT - 1, "wayfinder export")])
def test_another_format_is_refused_with_its_remedy(bundle, version, remedy):
    (bundle / MANIFEST).write_text(json.dumps({"format": version}))
    with pytest.raises(WayfinderError, match=remedy):
        check_bundle(bundle)


def test_files_that_onnx_runtime_refuses_give_a_clear_error(bundle):
    with pytest.raises(WayfinderError, match="cannot load the model"):
        open_bundle(bundle)
