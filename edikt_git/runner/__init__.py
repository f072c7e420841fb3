"""The only code that starts a project's program, or knows the platform's processes."""
