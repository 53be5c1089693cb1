"""The hook command, and its spool.

The command runs at every step of an agent, so this package imports neither msgspec nor `typing` nor `dataclasses`.
"""
