"""Driving each pipeline from a recording."""
