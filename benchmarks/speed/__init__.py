"""Speed, spend and memory against a simulated provider. docs/performance.md has the method and figures."""
