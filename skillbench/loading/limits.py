"""How much we agree to read. Each limit is well above the largest public skill or suite."""

MB = 1_000_000

SKILL_FILE_BYTES = 2 * MB
SKILL_BYTES = 100 * MB
EVALS_BYTES = 20 * MB
INPUT_FILE_BYTES = 30 * MB
SUITE_INPUT_BYTES = 500 * MB

FILES = 5_000
"""In a skill, or in a folder of input files, subfolders included."""
NESTING = 50
"""Of folders, and of JSON or YAML."""
VALUES = 500_000
"""In a document, with its YAML aliases written out."""
CASES = 5_000
ASSERTIONS = 200
"""In one case."""
PATTERN_CHARACTERS = 5_000
PATTERN_REPEATS = 100_000
"""Nested counts such as `(a{1000}){1000}` multiply, and are unrolled when a pattern is compiled."""
IMAGE_BYTES = 3_750_000
"""5 MB once it is encoded."""
