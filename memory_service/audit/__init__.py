"""Pure rules of the investigator's view: which noise is suspect, what a recall tells, and what the log adds up to."""
