"""`mode: commit`: keeps the proofs with which the project builds, and pushes them."""

import base64
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.integrations.action.job import WorkflowJob, given, given_words
from wayfinder.records import Result
from wayfinder.runtime.project.files import lake_root, project_toolchain
from wayfinder.runtime.project.git import git, has_changed, repository_root
from wayfinder.runtime.project.lake import open_workspace
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import find_targets
from wayfinder.settings import Settings

BOT = {"NAME": "github-actions[bot]", "EMAIL": "41898282+github-actions[bot]@users.noreply.github.com"}


def write_what_builds(proved: Sequence[Result]) -> list[Result]:
    """Leaves those proofs in the files, and returns them. Proofs are dropped by halves."""
    # What an earlier step of the job did to a file is not ours to commit.
    paths = {path for path in {Path(hole.file).resolve() for hole in proved} if not has_changed(path)}
    originals = {path: path.read_bytes() for path in paths}
    candidates = [hole for hole in proved if Path(hole.file).resolve() in paths]

    def write(holes: Sequence[Result]) -> list[Result]:
        """Each set is verified anew, so that a proof that needed one that was dropped goes too."""
        for path, data in originals.items():
            if path.read_bytes() != data:
                path.write_bytes(data)
        if not holes:
            return []
        options = {"allow_conditional": False, "no_cache": False, "timeout": float(given("timeout") or 0) or None}
        targets, _ = find_targets([f"{hole.file}:{hole.line}:{hole.column}" for hole in holes], options)
        with closing(Runner(Settings())) as runner:
            report = runner.run(targets, write=True)
        written = {change.file for change in report.changes if change.written}
        return [hole for hole in report.holes if hole.status == "proved" and hole.file in written]

    def builds() -> bool:
        return _builds(paths)

    def sift(kept: list[Result], group: list[Result]) -> list[Result]:
        """`kept` builds, and with the whole of `group` it does not."""
        for half in (group[: len(group) // 2], group[len(group) // 2 :]) if len(group) > 1 else ():
            write([*kept, *half])
            kept = [*kept, *half] if builds() else sift(kept, half)
        return kept

    if not (written := write(candidates)) or builds():
        return written
    write([])
    if not builds():
        raise WayfinderError("The project does not build even without the proofs, so none was committed.")
    if (written := write(sift([], candidates))) and not builds():
        return write([])
    return written


def write_mended(proved: Sequence[Result], patch: Path) -> list[Result]:
    """Applies a repair's patch. The project need not build with it, unless it does without."""
    paths = {Path(hole.file).resolve() for hole in proved}
    # A proof may rest on those of another file, so one file that is not ours to commit holds back all.
    if not paths or any(map(has_changed, paths)):
        return []
    top = repository_root(Path.cwd()) or Path.cwd()
    built = _builds(paths)
    git(top, "apply", "--whitespace=nowarn", patch)
    if built and not _builds(paths):
        git(top, "apply", "--whitespace=nowarn", "--reverse", patch)
        return []
    return list(proved)


def _builds(paths: Iterable[Path]) -> bool:
    projects = {root for path in paths if (root := lake_root(path.parent))}
    workspaces = (open_workspace(root, project_toolchain(root, False), False) for root in sorted(projects))
    return all(each.lake("build", *given_words("build-args")).returncode == 0 for each in workspaces)


def commit(holes: Sequence[Result]) -> None:
    folder = Path.cwd()
    subject = f"Close {len(holes)} sorry hole{'s' * (len(holes) > 1)}"
    how = "Wayfinder found the proofs, and the project builds with them."
    if holes[0].error:
        subject = f"Mend {len(holes)} broken proof{'s' * (len(holes) > 1)}"
        how = "Wayfinder mended the proofs, and Lean checked them in their files."
    body = "\n".join(f"- {hole.declaration or 'an example'} in {hole.file}" for hole in holes)
    identity = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in BOT.items()}
    message = f"{subject}\n\n{how}\n\n{body}"
    files = sorted({Path(hole.file).resolve() for hole in holes})
    git(folder, "commit", "--no-verify", "--only", "--message", message, "--", *files, environment=identity)


def push(job: WorkflowJob, token: str) -> None:
    """The token goes in the environment, so it is in no command line, and in no file afterwards."""
    header = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
    credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    # An empty value clears the header that actions/checkout may have left.
    config = [(header, ""), (header, f"AUTHORIZATION: basic {credentials}")]
    environment = {"GIT_CONFIG_COUNT": str(len(config))}
    for index, (key, value) in enumerate(config):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    try:
        git(Path.cwd(), "push", "--no-verify", "origin", f"HEAD:refs/heads/{job.branch}", environment=environment)
    except WayfinderError as error:
        if "fetch first" not in error.cause and "non-fast-forward" not in error.cause:
            raise WayfinderError(error.cause, "Give the job `permissions: contents: write`.") from error
        print("The branch has moved on, so nothing was pushed. The run for its new commit takes over.")
