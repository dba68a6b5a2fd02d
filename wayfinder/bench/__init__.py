"""Benchmarks: suites, rivals, timings and plots."""
