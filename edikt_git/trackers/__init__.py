"""Reading trackers, the files that list work, and telling which of their items a change marks as done."""
