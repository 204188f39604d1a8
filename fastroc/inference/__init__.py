"""How sure a metric is, and which model is better."""
