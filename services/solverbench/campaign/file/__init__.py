"""Reading and checking a campaign file."""
