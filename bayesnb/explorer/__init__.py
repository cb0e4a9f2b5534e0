"""The λ explorer, which is HTML, and what it shares with `plots`. None of it needs Matplotlib."""
