"""`manyvoices doctor`."""

from dataclasses import asdict

import typer

from manyvoices.cli.output import AsJson, print_json, print_table


def doctor(as_json: AsJson = False) -> None:
    """Say what the active profile needs and this machine lacks, and how to get it."""
    from manyvoices.core.params import ParamsFile, checked
    from manyvoices.stages.readiness import examine
    from manyvoices.stages.schema import Profile

    params = ParamsFile()
    profile = checked(params.tree, Profile, params.path)
    findings = examine(profile)
    missing = sum(finding.status == "missing" for finding in findings)
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        print_table([[finding.status, finding.subject, finding.detail] for finding in findings])
        verdict = f"{missing} missing." if missing else "Ready. Next: dvc repro"
        print(f"\nProfile {profile.profile}: {verdict}")
    raise typer.Exit(1 if missing else 0)
