"""What people bring from other memory products. Each has a reader here; docs/moving.md says what they take."""
