"""`manyvoices ui`."""

import os
import socket
import sys
from typing import Annotated

import typer

from manyvoices.core.errors import InputError

HOST = "127.0.0.1"


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this project's store, on this machine only."""
    from manyvoices.tracking.store import database_uri, local_store, prepare
    from manyvoices.tracking.views import pages

    store = local_store()
    uri = database_uri(store) if store else os.environ["MLFLOW_TRACKING_URI"]
    if uri.startswith("http"):
        print("MLFLOW_TRACKING_URI names a server, which has its own UI. Open that address.")
        return
    if store and not (store / "mlflow.db").exists():
        raise InputError(f"{store} holds no runs. Run `dvc repro` in the project's folder first.")
    if store:
        prepare(store)
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot use port {port} ({error.strerror}). Give another --port."
        ) from None

    print(f"Starting the MLflow UI at http://{HOST}:{port} (Ctrl-C stops it)", flush=True)
    for name, page in pages(store).items() if store else ():
        print(f"  {name:10}http://{HOST}:{port}/{page}", flush=True)
    # One worker and no job runner: the defaults start 16 processes for one viewer.
    options = ["--host", HOST, "--port", str(port), "--workers", "1"]
    options += ["--uvicorn-opts", "--no-access-log"]  # which would scroll the links away
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": uri,  # as an argument, its password would show in `ps`
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "server", *options], environment)
