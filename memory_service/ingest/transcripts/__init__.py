"""Agents' transcripts, read as the hook events that their sessions would have sent."""
