"""Looking inside a fitted model: its estimates, updates, explanations and simulated rows."""
