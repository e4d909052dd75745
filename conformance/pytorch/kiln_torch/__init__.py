"""Kiln's operations in PyTorch. `operations` stands alone; the rest records reference values."""
