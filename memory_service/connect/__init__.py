"""Setting coding agents up to use the service, and checking that everything between them works."""
