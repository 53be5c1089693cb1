"""Adapters for agent frameworks. Each module needs the extra of its name; docs/frameworks.md shows them."""
