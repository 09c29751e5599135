"""Stops a check whose Python takes code from the user's working tree.

git-shadow puts this folder first on PYTHONPATH. An environment with an editable install of the
working tree would otherwise test the working tree's code, whichever tree is checked out. It loads
into every Python that a check starts, so it keeps to old syntax and to few imports.
"""

import atexit
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

with open(os.path.join(HERE, "roots"), "rb") as listing:
    CHECKOUT, *WORK_TREES = os.fsdecode(listing.read()).split("\0")


def is_under(path: object, roots: "list[str]") -> bool:
    if not isinstance(path, str) or path.startswith("<"):
        return False
    real = os.path.realpath(path) + os.sep
    return any(real.startswith(root + os.sep) for root in roots)


def report(what: str) -> None:
    """The file is what counts: a test may well ignore how a process ended."""
    with open(os.path.join(HERE, "leak"), "wb") as leak:
        leak.write(os.fsencode(sys.executable + " " + what))


def installs_work_tree(site: str) -> bool:
    """Whether a site-packages folder lists an editable install of the working tree (PEP 610)."""
    try:
        names = [name for name in os.listdir(site) if name.endswith(".dist-info")]
    except OSError:
        return False
    for name in names:
        try:
            with open(os.path.join(site, name, "direct_url.json"), "rb") as record:
                import json
                import urllib.parse

                origin = json.loads(record.read().decode())
            folder = urllib.parse.unquote(urllib.parse.urlparse(origin["url"]).path)
            if origin["dir_info"]["editable"] and is_under(folder, WORK_TREES):
                return True
        except (OSError, ValueError, KeyError, TypeError):
            continue
    return False


def sees_work_tree() -> bool:
    return any(
        is_under(entry, WORK_TREES) or (entry.endswith("-packages") and installs_work_tree(entry)) for entry in sys.path
    )


def escapes(command: object, environment: object) -> bool:
    """Whether a Python that this process starts could run without this module."""
    variables = environment if isinstance(environment, dict) else os.environ
    if HERE not in str(variables.get("PYTHONPATH", "")):
        return True
    parts = command if isinstance(command, (list, tuple)) else [command]
    words = " ".join(str(part) for part in parts).split()
    isolates = any(word[0] == "-" and word[1:].isalpha() and set(word) & set("IE") for word in words)
    return any("python" in word for word in words) and (isolates or "PYTHONPATH=" in " ".join(words))


class Watch:
    """Until it has run a file of the project, a Python is only a tool, as in `python -m venv`."""

    runs_project = False

    def __call__(self, event: str, args: "tuple[object, ...]") -> None:
        if event in ("exec", "import"):
            path = args[1] if event == "import" else getattr(args[0], "co_filename", None)
            if is_under(path, WORK_TREES):
                report("loaded " + str(path))
                os._exit(1)
            self.runs_project = self.runs_project or is_under(path, [CHECKOUT])
        elif event == "subprocess.Popen" and self.runs_project and escapes(args[1], args[3]):
            report("has it installed, and started a program that cannot be watched")
            os._exit(1)


def check_modules() -> None:
    """Catches what start-up could not foresee, such as a test that adds a path by hand."""
    for module in list(sys.modules.values()):
        if type(module) is type(sys):
            path = vars(module).get("__file__")
            if isinstance(path, str) and any(path.startswith(top + os.sep) for top in WORK_TREES):
                report("loaded " + path)


def load_shadowed() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    from importlib import machinery, util

    others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        module = util.module_from_spec(spec)
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


atexit.register(check_modules)
if hasattr(sys, "addaudithook") and sees_work_tree():
    sys.addaudithook(Watch())
load_shadowed()
