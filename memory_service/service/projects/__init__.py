"""Which project a checkout belongs to, and listing, renaming and merging projects."""
