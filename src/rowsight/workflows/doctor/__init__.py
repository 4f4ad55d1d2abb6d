"""Whether a machine is fit to work, and what to mend."""
