"""What is compared: the catalogue of metrics and their formulas."""
