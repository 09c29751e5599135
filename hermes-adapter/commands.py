"""`/shadow` in a session, and `hermes shadow` in a shell."""

import argparse
import json
import os
import shlex
from typing import Any

from . import binary, host, internals
from .steps import Steps

# In seconds. These talk to the remote.
PATIENCE = {"status": binary.DEADLINE, "doctor": 60, "sync": 600, "logout": binary.DEADLINE}
MESSAGING = {"ask": 590, "inbox": 120, "handoff": 590, "send": 120}
ON_THIS_MACHINE = ("guard", "steps")
TASK = "git-shadow"
USAGE = "status [REV] | doctor | guard | steps | ask NAME [REV] [--wait] | inbox [ID] | handoff NAME | send NAME TEXT"


def register(ctx: Any, steps: Steps) -> None:
    def slash(raw_args: str) -> str:
        verb, *args = raw_args.split() or ["status"]
        if verb == "guard":
            return report(ctx, verb, ["report", *args], "/")[1]
        if verb == "steps":
            session = steps.current_session()
            return (
                report(ctx, verb, [f"--session={session}"], "/")[1] if session else "This session has had no turn yet."
            )
        if verb == "send" and len(args) > 1:
            args = ["--", *raw_args.split(maxsplit=2)[1:]]
        if verb not in ("status", "doctor", *MESSAGING):
            return f"usage: /shadow {USAGE}"
        return report(ctx, verb, args, host.folders("")[0])[1]

    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("verb", choices=[*PATIENCE, "probe"])
        parser.add_argument("rest", nargs=argparse.REMAINDER, help="more arguments for git shadow")

    def from_shell(args: argparse.Namespace) -> None:
        code, text = (0, probe()) if args.verb == "probe" else report(ctx, args.verb, args.rest, os.getcwd())
        print(text)
        # Hermes ignores what a handler returns.
        raise SystemExit(code)

    ctx.register_command(
        "shadow",
        slash,
        "Receipts, the guard, skills' steps and messages",
        "status|doctor|guard|steps|ask|inbox|handoff|send",
    )
    ctx.register_cli_command("shadow", "git-shadow: status, doctor, sync or logout", add_arguments, from_shell)


def report(ctx: Any, verb: str, args: list[str], folder: str, task_id: str = TASK) -> tuple[int, str]:
    patience = (PATIENCE | MESSAGING).get(verb, binary.DEADLINE)
    if verb in MESSAGING:
        patience = min(patience, host.longest_call())
    try:
        if verb == "doctor":
            return doctor(ctx, folder)
        if host.is_remote() and verb not in ON_THIS_MACHINE:
            return binary.in_terminal(ctx, binary.remote_command([verb, *args]), task_id, patience)
        done = binary.run([verb, *args], folder, timeout=patience)
        text = done.stdout if "--json" in args and done.stdout else done.stdout + done.stderr
        return done.returncode, text.rstrip()
    except binary.Unanswered as error:
        return 2, f"error: {error}\nhint: install git-shadow, and run `git shadow install --hermes`"


def probe() -> str:
    """For `git shadow doctor`."""
    return json.dumps({"count": len(internals.ALL), "faults": internals.probe()})


def doctor(ctx: Any, folder: str) -> tuple[int, str]:
    """Also asks through the terminal tool, whose login shell or backend may lack the program."""
    command = binary.remote_command(["--version"]) if host.is_remote() else shlex.join([binary.find(), "--version"])
    code, said = binary.in_terminal(ctx, command, TASK)
    said = said.strip().rpartition("\n")[2]
    works = code == 0 and said == f"git-shadow {binary.VERSION}"
    if works:
        terminal = f"the agent's terminal runs {said}"
    else:
        terminal = f"broken: the plugin is version {binary.VERSION}, but the agent's terminal says: {said}"
    done = binary.run(["doctor", "--hermes"], folder, timeout=PATIENCE["doctor"], GIT_SHADOW_HERMES_PROBE=probe())
    return done.returncode or int(not works), f"{terminal}\n{done.stdout}{done.stderr}".rstrip()
