"""Grading and comparing. Blind by construction: nothing here can see an arm, a skill or a path."""
