"""The data that every other part shares: skills, cases, arms, trials and results."""
