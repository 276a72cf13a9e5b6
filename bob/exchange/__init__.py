"""Memory in and out of Bob as plain files."""
