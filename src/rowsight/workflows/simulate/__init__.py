"""Driving each pipeline from a simulator, and scoring it against the truth."""
