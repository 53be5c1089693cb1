"""From a coding agent's hook payloads to captures (`translate`), and the hook command with its spool.

The command runs at every step of an agent, so this package imports neither msgspec nor `typing` nor `dataclasses`, and
leaves its patterns as strings for `re` to compile when one is first used.
"""
