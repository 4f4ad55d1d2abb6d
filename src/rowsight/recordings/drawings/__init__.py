"""Shapes drawn on images, as labelling tools store them."""
