"""Models: passages, loading, the two engines and the reranker."""
