"""Orchard frames in; apple boxes, tracks and counts out."""
