"""Bob as a service: reply time, load, size and faults, against the sandbox and an instant model."""
