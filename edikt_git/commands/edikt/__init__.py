"""Commands and reports in the shapes that the edikt tool uses."""
