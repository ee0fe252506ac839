"""What a report is made from: runs, their statuses and their provenance."""
