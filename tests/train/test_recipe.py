import pytest

from wayfinder.errors import WayfinderError
from wayfinder.train.recipe import RECIPES, load_recipe


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("*.yaml") if path.stem != "base"))
def test_each_recipe_is_a_change_to_the_base(name):
    assert load_recipe(name) != load_recipe()


def test_a_file_and_then_the_overrides_apply(write):
    path = write("mine.yaml", "\ufeffsteps: 7\r\nlearning_rate: 1e-3\r\nembed_dim: 64\r\n")
    recipe = load_recipe(str(path), ["steps=9", "navigable_banks=[STRUCTURE, DEPTH]"])
    assert (recipe.steps, recipe.learning_rate, recipe.embed_dim) == (9, 0.001, 64)
    assert recipe.navigable_banks == ["STRUCTURE", "DEPTH"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("stepz=1", "no setting `stepz`"),
        ("steps=many", "`steps` must be a whole number"),
        ("batch_size=0", "at least 1"),
        ("dropout=.nan", "from 0 to 1"),
        ("navigable_banks=[UP]", "some of STRUCTURE"),
        ("steps", "each a key with a value"),
        ("steps=[", "not YAML"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(WayfinderError, match=message):
        load_recipe("base", [override])
