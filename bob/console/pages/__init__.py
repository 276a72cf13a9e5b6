"""One module a page. Adding a module here adds the page."""
