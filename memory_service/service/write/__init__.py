"""Capturing, correcting and forgetting records."""
