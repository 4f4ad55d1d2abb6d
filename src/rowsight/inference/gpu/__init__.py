"""The TensorRT runtime, for 10.3 to 11."""
