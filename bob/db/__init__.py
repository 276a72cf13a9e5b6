"""The engine, the tables, and the queue of due work."""
