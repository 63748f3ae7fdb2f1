"""Ranks on loopback, and commands that a test interrupts."""

import os
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support import run
from tests.tracking.server import free_port

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}


def two_ranks():
    place = ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    return ["torchrun", "--nproc-per-node=2", *place]


def torchrun(*script, cwd=None):
    return run(*two_ranks(), *script, cwd=cwd, env=LOOPBACK)


@contextmanager
def started(*command, cwd, env=None):
    """A command in the background, with both of its streams in `log`. It ends with the block."""
    path = f"{(env or {}).get('PATH', '')}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | LOOPBACK | (env or {}) | {"PATH": path.lstrip(":")}
    with (cwd / "log").open("a") as log:
        process = psutil.Popen(command, cwd=cwd, env=environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        if process.poll() is None:
            for one in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    one.kill()


def wait_for(condition, process=None):
    """While `process` runs, and for ten minutes at most."""
    for _ in range(30_000):
        if condition():
            return
        assert process is None or process.poll() is None, "it ended too soon; see its log"
        time.sleep(0.02)
    raise TimeoutError


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
