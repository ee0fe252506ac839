"""Importing irace's scenarios."""
