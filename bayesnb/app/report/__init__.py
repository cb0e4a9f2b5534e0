"""What there is to say about a fit, and the page that says it."""
