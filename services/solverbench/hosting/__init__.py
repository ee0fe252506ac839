"""What a head node keeps running."""
