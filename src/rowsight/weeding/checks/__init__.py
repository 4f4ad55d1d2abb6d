"""What `rowsight doctor` looks at."""
