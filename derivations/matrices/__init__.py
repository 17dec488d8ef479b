"""Matrix notation: from a sympy matrix expression to the kernel's sums over indices, and back."""
