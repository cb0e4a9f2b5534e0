"""Hot formulas again, in NumPy that is arranged for speed. Each is tested against the plain one.

They serve input that is too small to wait for a compiler. As in `kernels/`, one that meets anything
unusual returns None, and the plain formula takes over, errors included.
"""
