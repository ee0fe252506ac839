"""The report's tables, in no particular format."""
