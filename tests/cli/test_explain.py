SOURCE = """\
opaque weight : List Nat → Nat
theorem weight_reverse (xs : List Nat) (h : ∀ ys, weight ys = 1) : weight xs.reverse = weight xs := by simp [h]
theorem twice (xs : List Nat) (h : ∀ ys, weight ys = 1) : weight xs.reverse = weight xs := by sorry
"""


def test_explain_shows_the_reading_the_premises_and_the_attempts(wayfinder, write):
    path = write("A.lean", SOURCE)
    done = wayfinder("explain", f"{path}:3", "--timeout", "60")
    assert done.returncode == 0, done.stderr
    for part in (
        "⊢ weight xs.reverse",
        "directions: STRUCTURE",
        "anchors: ",
        "weight_reverse  (closes the goal",
        "closes it",
    ):
        assert part in done.stdout
    assert path.read_bytes() == SOURCE.encode()


def test_explain_names_a_line_without_a_hole(wayfinder, write):
    done = wayfinder("explain", f"{write('A.lean', SOURCE)}:1")
    assert done.returncode == 2 and "no hole" in done.stderr


def test_explain_shows_how_far_a_proof_got(wayfinder, write):
    source = "opaque P : Prop\ntheorem half (xs : List Nat) : xs.reverse.Perm xs ∧ P ∧ xs.reverse.Perm xs := by sorry\n"
    done = wayfinder("explain", f"{write('Half.lean', source)}:2", "--timeout", "5")
    proof = done.stdout.partition("As far as it got\n")[2].partition("\n\n")[0]
    assert proof.count("sorry") == 1
    assert "reverse_perm" in proof or "grind" in proof or "simp" in proof
