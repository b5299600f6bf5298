"""Benchmarks: accuracy, calibration and timing."""
