"""Numbers to set against each other in a figure. `simulated` knows no formula, and nothing here draws."""
