"""Parameter spaces, inline or in irace's files."""
