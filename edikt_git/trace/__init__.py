"""Is the work behind a claim there? The item's words against history, from git alone."""
