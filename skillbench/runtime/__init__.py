"""The steps that pipeline.py is made of, and the context that one command runs in."""
