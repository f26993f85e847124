"""Search by meaning: texts as vectors, and the process that makes them."""
