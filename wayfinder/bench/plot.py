"""Holes closed against the time allowed for each hole."""

from collections.abc import Sequence
from pathlib import Path

from wayfinder.bench.scores import ANY_RIVAL, Score
from wayfinder.errors import WayfinderError, needs_extra

SHORTEST = 0.001  # seconds; about one round trip to Lean


def plot(scores: Sequence[Score], holes: int, path: Path) -> None:
    """Writes the format that the suffix of `path` names."""
    with needs_extra("plot"):
        import matplotlib
        from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=[*matplotlib.color_sequences["tab10"], *matplotlib.color_sequences["Dark2"]])
    for score in sorted(scores, key=lambda score: -len(score.times)):
        times = [SHORTEST, *(min(max(time, SHORTEST), score.timeout) for time in score.times), score.timeout]
        axes.step(
            times,
            [*range(len(score.times) + 1), len(score.times)],
            where="post",
            label=f"{score.contestant}: {len(score.times)}".replace("$", r"\$"),
            linewidth=1.2 if score.is_rival else 2.4,
            linestyle="--" if score.contestant == ANY_RIVAL else "-",
        )
    axes.set(xscale="log", xlabel="seconds for each hole", ylabel=f"holes closed, of {holes}", ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    try:
        with matplotlib.rc_context({"svg.fonttype": "none"}):  # text stays text, which keeps the file small
            figure.savefig(path)
    except (OSError, ValueError) as error:
        raise WayfinderError(f"Cannot write {path}: {error}") from error
