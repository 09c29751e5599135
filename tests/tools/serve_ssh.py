"""serve_ssh.py SSHD CONFIG PORT_FILE: hands each connection on a free loopback port to a real sshd, as inetd does."""

import socket
import subprocess
import sys
from pathlib import Path

sshd, config, port_file = sys.argv[1:]
with socket.create_server(("127.0.0.1", 0)) as listener:
    Path(port_file).write_text(str(listener.getsockname()[1]))
    while True:
        connection, _ = listener.accept()
        with connection:
            subprocess.Popen([sshd, "-i", "-f", config, "-E", config + ".log"], stdin=connection, stdout=connection)
