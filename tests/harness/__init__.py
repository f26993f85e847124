"""Real servers and real clients on loopback, for the tests and the benchmarks."""
