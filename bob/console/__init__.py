"""The console: the memory in a browser. docs/console.md says how to add a page."""
