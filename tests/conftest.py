import os

from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")
