"""The Shadow tab, from the real dashboard in headless Chromium. `SCREENSHOT=FILE` keeps a picture of it."""

import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest
from model import call, say, sh
from playwright.sync_api import expect, sync_playwright
from test_steps import add_skill

RELEASE = """
## Procedure

1. Look at what has changed with `git log --oneline`.
2. Check the repository with `git fsck`.
3. Run `git tag` to see the last version.
4. Write the release notes.
5. If the tag is signed, run `git verify-tag`.
"""


@pytest.fixture
def page(lab):
    command = ["hermes", "dashboard", "--no-open", "--host", "127.0.0.1", "--port", "0"]
    env = lab.env | {"PYTHONUNBUFFERED": "1"}
    with (
        subprocess.Popen(command, cwd=lab.top, env=env, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as driver,
    ):
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+", line)))
            chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
            assert chromium, "run tests/run, which installs Chromium"
            browser = driver.chromium.launch(executable_path=chromium, args=["--disable-quic"])
            page = browser.new_page(viewport={"width": 1360, "height": 860})
            page.route(lambda other: not other.startswith(url), lambda route: route.abort())
            page.goto(f"{url}/shadow")
            expect.set_options(timeout=60_000)
            yield page
        finally:
            server.terminate()


def test_the_tab_follows_a_session_live(lab, page):
    expect(page.get_by_text("No skill has been loaded")).to_be_visible()
    expect(page.get_by_text("No policy here")).to_be_visible()
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            page.url.replace("/shadow", "/api/plugins/git-shadow/pane")
        )

    add_skill(lab, "release", body=RELEASE)
    lab.sh("git shadow loop init; sed -i 's/^## Goal$/&\\nRelease 1.4 with the new tax rules./' .hermes-loop/LOOP.md")
    look = sh("git log --oneline")
    calls = [
        call("skill_view", name="release"),
        look,
        look,
        call("read_file", path="state"),
        sh("git push --no-verify"),
    ]
    done = lab.turn([*calls, sh("git tag"), say("Ready."), say("Ready.")])
    step = page.locator("section .shadow-row", has_text="Check the repository")
    expect(step).to_have_attribute("data-state", "missing")
    expect(page.locator(".shadow-chip")).to_have_text("2/3")
    expect(page.locator("[data-state=blocked]")).to_contain_text("git push --no-verify")
    expect(page.get_by_text("Release 1.4 with the new tax rules.")).to_be_visible()
    expect(page.get_by_text("Repeated with the same arguments: terminal 2 times")).to_be_visible()
    if path := os.environ.get("SCREENSHOT"):
        page.get_by_text(str(lab.top)).evaluate(
            "(line, top) => line.textContent = line.textContent.replace(top, '~')", str(lab.top)
        )
        page.screenshot(path=path)

    session = done.stderr.rpartition("session_id: ")[2].strip()
    add_skill(lab, "marked-up", body="## Steps\n1. Write <b>bold</b> notes.\n2. Send them.")
    calls = [call("skill_view", name="marked-up"), sh(f"git fsck; {lab.binary} verify # <img src=x onerror=alert(1)>")]
    lab.turn([*calls, say("Checked.")], "--resume", session)
    expect(step).to_have_attribute("data-state", "done")
    expect(page.locator("[data-state=passed]")).to_contain_text("dev, ")
    expect(page.get_by_text("Write <b>bold</b> notes.")).to_be_visible()
    expect(page.get_by_text("<img src=x onerror=alert(1)>")).to_be_visible()
    expect(page.locator(".shadow-stack img, .shadow-stack b")).to_have_count(0)
