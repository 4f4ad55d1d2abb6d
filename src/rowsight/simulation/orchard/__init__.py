"""A row of apple trees, and a camera that drives along it."""
