"""What a project's lakefile gives `lean` as arguments, which `lake setup-file` leaves out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

LAKEFILES = ("lakefile.lean", "lakefile.toml")  # Lake reads the first that exists.


def lakefile(root: Path) -> Path | None:
    return next((root / name for name in LAKEFILES if (root / name).is_file()), None)


def lakefile_text(root: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if (path := lakefile(root)) else ""


def with_arguments(setup: Mapping[str, Any], config: Mapping[str, Any], root: Path) -> dict[str, Any]:
    """A module's set-up with the options and libraries of `moreLeanArgs` and `weakLeanArgs`, in Lake's order.

    `config` is the lakefile as TOML.
    """
    targets = [*config.get("lean_lib", ()), *config.get("lean_exe", ())]
    owner = [target for target in targets if _holds(target, setup.get("name", ""))][-1:]
    words = iter(
        [word for key in ("weakLeanArgs", "moreLeanArgs") for at in (config, *owner) for word in at.get(key, ())]
    )
    options, libraries = {}, {"--load-dynlib": [*setup.get("dynlibs", ())], "--plugin": [*setup.get("plugins", ())]}
    for word in words:
        if word.startswith("-D"):
            name, _, value = (word[2:] or next(words, "")).strip().partition("=")
            options[name] = value
        elif (flag := word.partition("="))[0] in libraries:
            libraries[flag[0]].append(str(root / (flag[2] or next(words, ""))))
    options |= setup.get("options", {})
    return {**setup, "options": options, "dynlibs": libraries["--load-dynlib"], "plugins": libraries["--plugin"]}


def _holds(target: Mapping[str, Any], module: str) -> bool:
    roots = target.get("roots", [target.get("root", target.get("name", ""))])
    globs = target.get("globs", [])
    stems = [*roots, *([globs] if isinstance(globs, str) else globs)]
    return any(f"{module}.".startswith(stem.rstrip(".+*") + ".") for stem in stems)
