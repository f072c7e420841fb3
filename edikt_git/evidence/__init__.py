"""Digests, records and where they are kept."""
