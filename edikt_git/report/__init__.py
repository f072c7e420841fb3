"""Verdicts as text, JSON, Markdown, HTML and SARIF."""

# The formats beside text. Each is a module here, with `render(report: Report) -> str`.
FORMATS = ("json", "markdown", "html", "sarif")
