"""Links to the hardware that acts on plants."""
