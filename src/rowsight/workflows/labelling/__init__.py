"""From frames to a data set: a model's labels out, a person's corrections in, and a check."""
