"""The Web API, as the app sees it."""
