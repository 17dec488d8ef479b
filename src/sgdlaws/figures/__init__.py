"""Every figure, one module a subject. No other package imports matplotlib.

A figure is a function `draw_<what>(result, …, axes=None)`. It draws on `axes`, or else on a new figure, and
returns them. A figure of several panels takes and returns a list of axes.

Nothing is imported here: a subject loads only the package whose results it draws.
"""
