"""The pure capture pipeline: clean, redact, classify, tier, provenance and tags."""
