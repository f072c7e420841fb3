"""Files that record what is done."""
