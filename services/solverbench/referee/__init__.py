"""Steps the races, then confirms."""
