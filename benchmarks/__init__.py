"""Speed and memory beside other libraries. See `python -m benchmarks --help`."""
