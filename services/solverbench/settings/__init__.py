"""The cluster file, and the folders that solverbench uses."""
