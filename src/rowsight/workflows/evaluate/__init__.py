"""Scoring models against labelled data, alone or side by side."""
