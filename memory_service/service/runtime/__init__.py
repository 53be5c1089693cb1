"""What a running service holds, and shares among its use cases."""
