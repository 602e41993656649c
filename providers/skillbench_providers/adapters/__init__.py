"""One module for each API. An adapter translates requests, replies and errors, and never retries."""
