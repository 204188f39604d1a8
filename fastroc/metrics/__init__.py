"""The public functions: check once, call the engine, shape the answer."""
