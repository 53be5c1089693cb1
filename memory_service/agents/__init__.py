"""What is particular to coding agents: from their hook payloads and transcripts to `events`, and on to `records`.

Each agent has a package, named in `registry`, with four modules:

- `__init__.py`: `AGENT`, an `agent.Agent`. The hook command imports it at every step, so it imports nothing slow.
- `hooks.py`: `events_of(payload)`.
- `transcript.py`: `recognises(row)` and `entries_of(lines, file)`.
- `settings.py`: `SETUP`, a `setup.Setup`, which says what `connect` writes.

Patterns are left as strings for `re` to compile when one is first used, as a hook that spools needs few of them.
"""
