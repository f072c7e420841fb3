"""Test reports, and the tests that an item names."""
