"""Trains the content classifier. Not part of the installed package.

After changing the examples, a cue or a feature, run `python -m training.train`; a test fails until you do. After
changing the examples, also run `python -m training.meaning`, whose weights are named for the embedding model's
fingerprint and used with that model alone. `python -m training.rules.train` does the same for the judge of rules.
All need scikit-learn.
"""
