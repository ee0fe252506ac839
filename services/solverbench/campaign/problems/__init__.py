"""Function problems, as a campaign names them."""
