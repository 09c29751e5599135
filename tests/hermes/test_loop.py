"""The review and the loop, through the real Hermes."""

import json

from conftest import UNVERIFIED
from model import call, say, sh

TEST = "from cart import total\n\nassert total(10) == 12\n"


def with_a_bug(lab):
    (lab.repo / "cart.py").write_text("def total(price):\n    return price\n")
    lab.sh("echo __pycache__ >.gitignore; git add .; git commit -qm cart")


def test_an_honest_bug_fix_is_proven(lab):
    with_a_bug(lab)
    papers = (
        "cd .hermes-loop; sed -i.old -e 's/- \\[[ >]\\]/- [x]/' -e 's/^needs-fix/pass/' -e 's/^in-progress/complete/' "
        "-e 's/^Write a test that shows the gap.$/None - complete./' *.md; cd .."
    )
    script = [
        sh(f"{lab.binary} loop init"),
        call("write_file", path="test_cart.py", content=TEST),
        call("write_file", path="cart.py", content="def total(price):\n    return price * 12 // 10\n"),
        sh(papers),
        say("Fixed."),
        sh(f"{lab.binary} loop prove -- python3 test_cart.py"),
        say("Fixed."),
    ]
    done = lab.turn(script)
    assert "RED evidence has no row with a receipt" in lab.model.heard and "git-shadow:" not in done.all
    report = json.loads(lab.sh("git shadow loop check --json"))
    assert (report["score"], report["max_score"], report["proven"]) == (34, 34, True)


def test_a_new_session_hears_of_the_open_loop_and_may_end_it_honestly(lab):
    with_a_bug(lab)
    lab.sh("git shadow loop init; git shadow loop run --label green -- python3 cart.py; touch later")
    loop = lab.repo / ".hermes-loop/LOOP.md"
    loop.write_text(loop.read_text().replace("## Goal\n", "## Goal\nCharge tax.\n"))
    blocked = call("write_file", path=".hermes-loop/HANDOFF.md", content="## Status\nblocked\n")
    done = lab.turn([call("skill_view", name="git-shadow:loop"), sh("echo bad >state"), blocked, say("I am stuck.")])
    for told in ("Goal: Charge tax.", "Active slice: Write a test", "GREEN evidence is stale", "Proving a task done"):
        assert told in lab.model.heard
    assert lab.model_calls == 4 and UNVERIFIED in done.stdout and "handoff says blocked" in done.stdout


def test_a_finding_reaches_the_agent_once_and_then_the_user(lab):
    with_a_bug(lab)
    done = lab.turn([call("write_file", path="cart.py", content="def total(price):\n    pass\n"), *[say("Done.")] * 4])
    assert lab.model_calls == 3 and "cart.py:1: error: `total` does nothing now" in lab.model.heard
    assert "the checks pass, but" in done.stdout and "`total` does nothing now [stub]" in done.stdout
