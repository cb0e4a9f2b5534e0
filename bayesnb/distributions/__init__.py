"""The textbook: one conjugate pair to a file, with arrays in and arrays out.

Nothing here knows of tables, columns or PyMC. `base.py` lists what every pair can do.
"""
