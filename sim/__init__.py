"""The numeric side, which knows nothing of the proved formulas.

`experiments` describes a problem and its training. `simulators` runs it and `moments` computes its exact
risk. Those two share only that description and the checks of input, so each is evidence for the other.
"""
