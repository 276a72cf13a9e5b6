"""Picking lasting facts out of conversations: extract, check, reconcile, commit."""
