"""Training the tray grader, the CycleGAN labeller and the tray finder."""
