"""On PYTHONPATH, this cuts each Python process off from other machines and notes its attempts."""

import os
import sys

LOCAL = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::", os.uname().nodename)


def refuse_outside(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in LOCAL:
        with open(os.environ["OUTSIDE_ATTEMPTS"], "a") as attempts:  # noqa: PTH123
            print(host, *sys.argv, file=attempts)
        raise OSError(f"{host} is outside")


sys.addaudithook(refuse_outside)
