"""Plug trays: from a photo to a grade for each cell, and pick or skip for each hand."""
