"""MLflow servers on loopback."""

import os
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, cwd):
    """Yields the server's process, which leads a group of its own, once it answers."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [*map(str, command), "--port", str(port)]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(command, cwd=cwd, env=environment, start_new_session=True) as server:
        try:
            for _ in range(600):
                assert server.poll() is None
                with suppress(OSError), direct.open(f"http://127.0.0.1:{port}/health", timeout=5):
                    break
                time.sleep(0.5)
            else:
                pytest.fail("The server did not come up.")
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
