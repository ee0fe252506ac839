"""This machine: its cores, hardware and scratch space."""
