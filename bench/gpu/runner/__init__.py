"""Drives the benchmarks, checks and suites of a GPU bundle. docs/cuda.md describes it."""
