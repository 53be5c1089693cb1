"""The pages of docs/reference, written from the code. `make openapi` writes them again."""
