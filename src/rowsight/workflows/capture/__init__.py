"""Keeping the frames that are most worth labelling, live or from a recording."""
