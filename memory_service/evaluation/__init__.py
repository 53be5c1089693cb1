"""Scoring retrieval sets through a real service: `memory-service eval`."""
