"""A memory for AI agents that stays useful however much it records."""

__version__ = "0.2.0"
