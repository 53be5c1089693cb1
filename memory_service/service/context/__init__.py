"""Text for an agent to work from: for a query, for a new session and for a typed prompt."""
