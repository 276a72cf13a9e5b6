"""One module a use case. Each owns its transaction, and every surface calls the same one."""
