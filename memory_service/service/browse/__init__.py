"""Reading without a query: one record, the newest ones, and sessions."""
