"""Knock-outs: whether a test fails without an item's work."""
