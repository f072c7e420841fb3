"""Getting git, and coding agents, to call us."""
