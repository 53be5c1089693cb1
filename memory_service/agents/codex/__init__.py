"""Codex CLI."""

from memory_service.agents.agent import Agent


class Codex(Agent):
    name = "codex"
    aliases = ("codex-cli",)
    context_bytes = 7_500  # it moves context of over 2,500 tokens to a file


AGENT = Codex()
