"""The stages of dvc.yaml. `manyvoices stage NAME ARGS` calls `run(params, *ARGS)` of NAME.py."""
