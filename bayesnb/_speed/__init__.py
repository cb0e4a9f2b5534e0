"""Faster copies of the plain formulas, which tests hold to them. A reader can skip this folder."""
