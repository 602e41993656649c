"""What the user brings: skills, cases, assertions and settings."""
