"""Reading source code: what a file is for, its language, and its definitions."""
