"""The demo's sandbox, with what only the tests, the soak and the benchmarks need."""
