"""A solver turns a case and an arm into a transcript."""
