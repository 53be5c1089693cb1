"""Whether recorded hook payloads are stored with the right kind.

    python -m benchmarks.hook_payloads PAYLOADS.jsonl

Each line holds an `agent` and a `payload`, and may hold the expected `kind`. Without one, a few plain rules that
share nothing with the service say what to expect. Exits 1 if any payload differs.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from benchmarks.measuring import ours


def expected_kind(payload):
    event, tool = payload.get("hook_event_name", "").lower(), payload.get("tool_name")
    is_over = event.startswith(("posttooluse", "aftertool"))
    answer = payload.get("last_assistant_message") or payload.get("prompt_response") or ""
    if event in ("userpromptsubmit", "beforeagent", "beforesubmitprompt"):
        return "user_prompt"
    if (is_over and tool in ("Task", "Agent")) or len(answer) > 100:
        return "dispatch_summary"
    if is_over and re.search(r"\b(pytest|test|build|lint|push)\b", payload.get("tool_input", {}).get("command", "")):
        return "execution_fact"
    return "hook_event"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("payloads", type=Path)
    lines = parser.parse_args().payloads.read_text(encoding="utf-8-sig").split("\n")
    rows, right = [json.loads(line) for line in lines if line.strip()], 0
    with ours() as service:
        client = service.client
        for number, row in enumerate(rows, 1):
            client.hook(agent=row["agent"], payload=row["payload"], project=f"line-{number}")
            stored = client.recent(project=f"line-{number}", include_noise=True).results
            is_right = [one.kind for one in stored] == [row.get("kind") or expected_kind(row["payload"])]
            right += is_right
            shown = [f"{one.kind:17} {one.content[:110]!r}" for one in stored]
            print(f"{number:3} {'ok' if is_right else 'WRONG':5} {row['agent']:12}", *shown)
    print(f"{right} of {len(rows)} have the expected kind")
    sys.exit(right < len(rows))


if __name__ == "__main__":
    main()
