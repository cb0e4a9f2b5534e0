"""What can be worked out from a `Fit`: intervals, decisions, tables and explanations."""
