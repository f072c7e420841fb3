"""The verification contract's state, derived from evidence."""
