"""The pure half of recall: words, the query builder, ranking and context packing."""
