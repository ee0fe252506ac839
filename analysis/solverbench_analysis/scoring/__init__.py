"""From runs to a score for each algorithm on each instance."""
