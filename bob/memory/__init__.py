"""Items, their versions, and the gates that every read and write passes."""
