"""Plumbing that knows nothing of naive Bayes."""
