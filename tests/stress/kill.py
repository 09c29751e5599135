#!/usr/bin/env python3
"""kill.py [KILLS [PROGRAM]]: kills `verify` and `sync` at random points, and checks what is left each time."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

kills = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
program = os.path.abspath(sys.argv[2] if len(sys.argv) > 2 else shutil.which("git-shadow"))
random.seed(1)
scratch = tempfile.TemporaryDirectory()
top = Path(scratch.name)
repo = top / "repo"
env = {"HOME": str(top), "TMPDIR": str(top), "PATH": f"{Path(program).parent}:{os.environ['PATH']}"}


def sh(script, cwd=repo, codes=(0,)):
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode in codes, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def receipts(folder):
    refs = "git for-each-ref --format='%(refname)' refs/notes/shadow"
    return set(sh(f"for ref in $({refs}); do git archive $ref | tar -xO; done", top / folder).split())


def users_work():
    return sh("cksum .git/index .git/HEAD .git/config .git/refs/heads/* $(find . -name .git -prune -o -type f -print)")


def verdict():
    return json.loads(sh("git shadow status --json", codes=(0, 1)))["trees"][0]["checks"][0]["state"]


def has_orphans():
    pids = ",".join((top / "pids").read_text().split())
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True).stdout if pids else ""
    return any(not state.startswith("Z") for state in states.split())


repo.mkdir()
sh("git config --global user.name dev; git config --global user.email dev@example.com; git config --global gc.auto 0")
check = f"sleep 600 & echo $$ $! >>{top}/pids; grep -q good state"
sh(f"""git init -q -b main; git shadow init --run '{check}'; for n in $(seq 200); do echo $n >file$n; done
echo good >state; git add .; git commit -qm start; git shadow verify
git init -q --bare -b main ../server; git remote add origin ../server
git -C ../server shadow install --server; git push -q origin main; git clone -q ../server ../other
echo staged >file1; git add file1; echo unstaged >>file1; echo new >intended; git add -N intended; echo x >untracked""")

usual = {"verify": 0.1, "sync": 0.1}
landed = {"verify": 0, "sync": 0}
attempt = 0
while sum(landed.values()) < kills:
    attempt += 1
    verb, good = random.choice(list(usual)), random.random() < 0.5
    (repo / "state").write_text(f"{'good' if good else 'evil'} {attempt:06}\n")
    if verb == "sync":
        sh("git shadow verify", codes=(0, 1))
        sh("git -C ../other shadow verify --force; git -C ../other shadow sync")
    (top / "pids").write_text("")
    work, known = users_work(), {folder: receipts(folder) for folder in ("repo", "server")}

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True, "start_new_session": True}
    start = time.monotonic()
    with subprocess.Popen([program, verb], cwd=repo, env=env, **options) as victim:
        try:
            victim.wait(random.uniform(0, usual[verb]))
            usual[verb] = (time.monotonic() - start) * 1.1
        except subprocess.TimeoutExpired:
            # Its whole group, as a terminal or a CI runner does, or the one process.
            random.choice([os.killpg, os.kill])(victim.pid, signal.SIGKILL)
            usual[verb] *= 1.02
        said = victim.stdout.read()
    landed[verb] += victim.returncode == -signal.SIGKILL

    deadline = time.monotonic() + 20
    while has_orphans():
        assert time.monotonic() < deadline, "a check outlived git-shadow"
    state = verdict()
    assert state != ("failed" if good else "passed"), f"a {state} check on attempt {attempt}"
    assert not (("passed" in said or "failed" in said) and state not in ("passed", "failed")), "a receipt was lost"
    assert all(lines <= receipts(folder) for folder, lines in known.items()), "an earlier receipt was lost"
    assert users_work() == work, "the user's work changed"

    sh(f"git shadow {verb}", codes=(0 if good or verb == "sync" else 1,))
    assert verdict() == ("passed" if good else "failed")
    assert verb == "verify" or receipts("repo") == receipts("server")
    sh("git fsck --strict; git -C ../server fsck --strict")

print(f"{kills} kills ({landed['verify']} of verify, {landed['sync']} of sync), and nothing was lost or invented")
