"""Ranges of commits: gating, auditing and counting them."""
