"""What the public functions return: formulas over counts."""
