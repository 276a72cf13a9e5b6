"""People, channels, audiences, settings and the audit trail."""
