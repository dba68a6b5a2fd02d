import pytest

from wayfinder.model.banks import BANKS, FAMILIES, bank_positions, coarse_anchors, family_of
from wayfinder.model.holdout import is_held_out


def test_six_directions_name_one_family_and_each_sign_is_used():
    directions = [family.directions for family in FAMILIES.values()]
    assert len({tuple(each.values()) for each in directions}) == len(FAMILIES)
    assert all({each[bank] for each in directions} == {-1, 0, 1} for bank in BANKS)


def test_no_tactic_is_in_two_families():
    tactics = [tactic for family in FAMILIES.values() for tactic in family.tactics]
    assert len(tactics) == len(set(tactics))


@pytest.mark.parametrize(
    ("tactic", "family"),
    [
        ("omega", "decision"),
        ("· simp only [foo] at h", "simplification"),
        ("(rw[h]; rfl)", "rewriting"),
        ("induction' n with k ih", "induction"),
        ("all_goals try grind", "saturation"),
        ("exact?", "assumption"),
        ("trivial", "assumption"),
        ("my_tactic", None),
        ("", None),
    ],
)
def test_the_family_of_a_tactic(tactic, family):
    assert family_of(tactic) == family


def test_labels_of_a_one_line_fact_of_arithmetic():
    goal = "⊢ ∀ x : ℕ, 0 + x = x"
    assert set(coarse_anchors(goal)) == {"nat-arithmetic", "equality", "universal-quantifier"}
    assert bank_positions(goal, ["omega"]) == {
        "STRUCTURE": (0, 0),
        "DOMAIN": (-1, 1),
        "DEPTH": (-1, 2),
        "AUTOMATION": (-1, 2),
        "CONTEXT": (-1, 1),
        "DECOMPOSITION": (-1, 1),
    }


def test_a_statement_about_classes_is_abstract():
    assert bank_positions("∀ {G : Type} [Group G] [Finite G] (a : G), a * 1 = a")["DOMAIN"] == (1, 2)


def test_held_out_modules():
    assert is_held_out("Init.Data.Array.Find")
    assert not is_held_out("Init.Data.List.Lemmas")
