"""The controllers. Each reads informers, asks the engine, and writes the difference. None imports another."""
