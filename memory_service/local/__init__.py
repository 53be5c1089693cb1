"""What a program knows of its own machine. The hook imports this, so it uses only the cheapest standard modules."""
