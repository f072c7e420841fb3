"""Installing the hooks, and what each one passes to the gate."""
