import sys

import click

from memory_service.cli.calling import json_option
from memory_service.cli.output import console, print_json, styled, wants_json
from memory_service.connect.doctor import examine

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


@click.command()
@json_option
def command() -> None:
    """Check every part, from the agents to the database, and say how to mend it. Exits 1 if one has failed."""
    findings = examine()
    if wants_json():
        print_json({"results": findings})
    else:
        for one in findings:
            line = styled(f"{one.status:8}", _STYLES[one.status]) + styled(f"{one.part:12} {one.detail}")
            console().print(line + styled(f"\n{'':21}{one.fix}" if one.fix else "", "bold"), soft_wrap=True)
    sys.exit(1 if any(one.status == "failed" for one in findings) else 0)
