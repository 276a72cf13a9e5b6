"""The Slack surface: it finds out who is asking, calls one operation, and renders the result."""
