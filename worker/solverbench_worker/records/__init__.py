"""What passes between the layers and into the store: jobs, executions and messages."""
