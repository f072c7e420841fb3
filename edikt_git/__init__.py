"""Git hooks that refuse an unproven "done" and keep each verdict as a git note."""

__version__ = "0.1.0"
