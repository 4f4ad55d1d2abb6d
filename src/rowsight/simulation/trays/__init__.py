"""Plug trays with known truth, and a transplanter that picks them."""
