"""The Model Context Protocol: one table of tools, served over HTTP by the service and over stdio by a bridge to it."""
