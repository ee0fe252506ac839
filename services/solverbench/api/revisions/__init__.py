"""`solverbench.compare`: two revisions of one algorithm, run side by side until the answer is known."""
