"""The ways to find out."""
