"""A real worker, started by Hermes's dispatcher."""

import json
import time

from model import call, say, sh

COMPLETE = call("kanban_complete", summary="The cart adds tax.")


def work(lab, script):
    """Runs one task to its end, and returns its status."""
    created = lab.sh(f"hermes kanban create Tax --assignee default --workspace dir:{lab.repo} --json")
    task = json.loads(created)["id"]
    lab.model.play([json.loads(json.dumps(step).replace("TASK", task)) for step in script])
    lab.sh("hermes kanban dispatch")
    log = lab.home / f"kanban/logs/{task}.log"
    deadline = time.time() + 120
    while not (log.exists() and "Resume this session" in log.read_text()):
        assert time.time() < deadline, log.read_text()
        time.sleep(0.1)
    return json.loads(lab.sh(f"hermes kanban show {task} --json"))["task"]["status"]


def test_completing_is_vetoed_until_the_work_is_verified(lab):
    by_shell = sh("hermes kanban complete TASK")
    script = [sh("echo good too >state"), COMPLETE, by_shell, sh(f"{lab.binary} verify"), COMPLETE, say("Done.")]
    assert work(lab, script) == "done"
    results = [message["content"] for message in lab.model.requests[-1]["messages"] if message["role"] == "tool"]
    assert ["Verify and retry this call, or call kanban_block" in result for result in results] == [0, 1, 1, 0, 0]


def test_blocking_stays_open_and_is_not_held(lab):
    sneak = sh("echo bad >state && hermes kanban complete TASK")
    block = call("kanban_block", reason="The check fails.")
    assert work(lab, [sneak, sh("echo bad >state"), COMPLETE, block, say("Blocked.")]) == "blocked"
    assert lab.model_calls == 5 and "in a call of its own" in lab.model.heard
