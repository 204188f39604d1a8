"""What follows from one model's scores: areas, curves, operating points and groups."""
