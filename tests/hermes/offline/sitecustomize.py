"""On PYTHONPATH, this keeps a Python process on loopback."""

import sys


def _loopback_only(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host not in (None, "", "127.0.0.1", "::1", "localhost"):
        raise OSError(f"only loopback is allowed here, not {host}")


sys.addaudithook(_loopback_only)
