"""What investigators ask: figures, suspects, comparisons and the state of facts."""
