"""The user's own agent CLIs as providers. One call is one headless run."""
