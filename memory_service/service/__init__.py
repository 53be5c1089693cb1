"""One small module for each use case. Transactions begin and end here."""
