"""Checks on users' values. They warn or refuse, and change no number, so a reader can skip them."""
