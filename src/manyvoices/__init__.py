"""Reproducible experiments on recordings where several people talk.

Its functions do what the commands do (docs/api.md). Each is imported when it is first used.
"""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from manyvoices.api.asking import ask as ask
    from manyvoices.api.common import IncompleteError as IncompleteError
    from manyvoices.api.exporting import export as export
    from manyvoices.api.grouping import fit_groups as fit_groups
    from manyvoices.api.grouping import group as group
    from manyvoices.api.project import compare as compare
    from manyvoices.api.project import promote as promote
    from manyvoices.api.project import roll_back as roll_back
    from manyvoices.api.project import submit as submit
    from manyvoices.api.scoring import audit as audit
    from manyvoices.api.scoring import score_mcorec as score_mcorec
    from manyvoices.api.scoring import score_qa as score_qa
    from manyvoices.api.scoring import score_tcpmer as score_tcpmer
    from manyvoices.api.transcribing import transcribe as transcribe
    from manyvoices.api.workspace import init as init
    from manyvoices.api.workspace import upgrade as upgrade
    from manyvoices.core.errors import InputError as InputError

# These libraries read their switches once, at import, so they are set before anything else runs.
for _name, _value in {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "DVC_NO_ANALYTICS": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # DSPy would download a price list
}.items():
    os.environ.setdefault(_name, _value)


_MODULES = {
    "ask": "api.asking",
    "IncompleteError": "api.common",
    "export": "api.exporting",
    "fit_groups": "api.grouping",
    "group": "api.grouping",
    "compare": "api.project",
    "promote": "api.project",
    "roll_back": "api.project",
    "submit": "api.project",
    "audit": "api.scoring",
    "score_mcorec": "api.scoring",
    "score_qa": "api.scoring",
    "score_tcpmer": "api.scoring",
    "transcribe": "api.transcribing",
    "init": "api.workspace",
    "upgrade": "api.workspace",
    "InputError": "core.errors",
}

if not TYPE_CHECKING:  # or a misspelt name would pass type checks
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'manyvoices' has no attribute {name!r}")
        return getattr(importlib.import_module(f"manyvoices.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
