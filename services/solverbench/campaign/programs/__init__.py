"""What a program consists of."""
