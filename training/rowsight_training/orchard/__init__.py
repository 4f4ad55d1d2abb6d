"""Training detectors, and making the images and labels that they learn from."""
