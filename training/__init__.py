"""Trains the content classifier. Not part of the installed package."""
