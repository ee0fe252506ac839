"""From the store to studies, points and bundles."""
