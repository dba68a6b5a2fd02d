import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfinder.errors import WayfinderError
from wayfinder.model.tokens import FILE, SPARE_SYMBOLS, SPARE_WORDS, Tokenizer, pieces

GOAL = "xs : List Nat\nih : xs.getElem?_map = none\n⊢ length xs ≤ 2"
TOKENIZER = Tokenizer.fit({"A": [GOAL]}, size=100, max_tokens=32)


def test_the_target_comes_first_and_names_are_split():
    assert " ".join(pieces(GOAL, 32)) == "<goal> length <0> ≤ 2 <ih> <0> get elem ? map = none <var> <0> list nat"


def test_the_names_of_variables_and_the_spelling_of_notation_do_not_matter():
    assert TOKENIZER.encode(GOAL.replace("xs", "items✝¹").replace("Nat", "ℕ")) == TOKENIZER.encode(GOAL)


def test_a_long_goal_keeps_both_ends_of_its_target_and_its_last_hypothesis():
    context = "".join(f"h{number} : early = early\n" for number in range(500))
    kept = pieces(f"{context}h : latest = 0\n⊢ first {'+ middle ' * 500}= final", 32)
    assert len(kept) == 32
    assert {"first", "final", "latest"} <= set(kept)


def test_an_unknown_name_is_one_token_and_the_same_in_a_goal_and_a_premise():
    _, word, symbol = TOKENIZER.encode("⊢ Monoid ⊓")
    assert word in SPARE_WORDS
    assert symbol in SPARE_SYMBOLS
    assert word in TOKENIZER.encode("monoid_one : True")


@settings(deadline=None)
@given(st.text() | st.text("⊢∀(:),\n xh"))
def test_any_text_gives_valid_ids(text):
    for tokenizer in (TOKENIZER, Tokenizer("bytes", 32)):
        ids = tokenizer.encode(text)
        assert 0 < len(ids) <= 32
        assert all(0 < token < len(tokenizer) for token in ids)


def test_it_is_stored_and_another_version_is_refused(tmp_path):
    TOKENIZER.save(tmp_path)
    assert Tokenizer.load(tmp_path).encode(GOAL) == TOKENIZER.encode(GOAL)
    (tmp_path / FILE).write_text('{"version": 0}')
    with pytest.raises(WayfinderError, match="not in version"):
        Tokenizer.load(tmp_path)
