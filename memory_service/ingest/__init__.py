"""Reading what a team already has into the service, through its client. No state is kept here: the store is the truth."""
