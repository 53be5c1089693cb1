"""Reading what a team already has into the service, through its client. The store is its only state."""
