"""Under the SSH backend, with a real sshd on loopback. The other side has a home of its own."""

import getpass
import subprocess
import sys
import time

import pytest
from conftest import PROJECT, UNVERIFIED
from model import say, sh


@pytest.fixture
def remote(lab):
    top = lab.top
    lab.sh(
        """cd $W; mkdir -p far/.cargo/bin near; cp -R home/.config home/.gitconfig far/; mv shop far/
        for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done; [ $(id -u) != 0 ] || mkdir -p /run/sshd
        printf '#!/bin/sh\\nexec %s -F /dev/null -o UserKnownHostsFile=/dev/null -o ControlPath=none "$@"\\n' \
            $(command -v ssh) >bin/ssh; chmod +x bin/ssh"""
    )
    settings = f"HostKey {top}/host\nAuthorizedKeysFile {top}/user.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\n"
    (top / "sshd_config").write_text(f"{settings}SetEnv HOME={top}/far\n")
    lab.repo = top / "near"
    sshd = lab.sh("command -v sshd").strip()
    arguments = [PROJECT / "tests/tools/serve_ssh.py", sshd, top / "sshd_config", top / "port"]
    with subprocess.Popen([sys.executable, *arguments]) as server:
        try:
            while not ((top / "port").exists() and (port := (top / "port").read_text())):
                assert server.poll() is None
                time.sleep(0.05)
            ssh = f"ssh_host: 127.0.0.1, ssh_port: {port}, ssh_user: {getpass.getuser()}, ssh_key: {top}/user"
            lab.configure(f"terminal: {{backend: ssh, cwd: {top}/far/shop, {ssh}}}\n")
            yield lab
        finally:
            server.terminate()


def test_the_gate_acts_where_the_files_are(remote):
    remote.sh("cp $W/bin/git-shadow $W/far/.cargo/bin/")
    done = remote.turn([sh("echo good too >state; echo $SSH_CONNECTION"), say("Done."), say("Done.")])
    assert (done.stdout.strip(), remote.model_calls) == ("Done.", 3) and "127.0.0.1" in remote.model.heard
    assert remote.is_verified(remote.top / "far/shop")


def test_without_the_program_there_the_answer_is_marked(remote):
    done = remote.turn([sh("echo good too >state"), say("Done.")])
    assert f"{UNVERIFIED}: git-shadow did not run where the files are" in done.stdout
