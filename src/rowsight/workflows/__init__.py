"""What the commands do: each joins a pipeline to recordings, simulators and reports."""
