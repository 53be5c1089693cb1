"""The only code that speaks to PostgreSQL, and the embedded server."""
