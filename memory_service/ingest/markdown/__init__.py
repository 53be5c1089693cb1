"""Markdown documents: read into sections, compared with what the store holds, and linked."""
