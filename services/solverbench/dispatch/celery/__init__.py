"""Cells to slots through Celery."""
