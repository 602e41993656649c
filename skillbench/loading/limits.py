"""The limits on the size of input. Each is well above the largest public skill or suite."""

MB = 1_000_000

SKILL_FILE_BYTES = 2 * MB
SKILL_BYTES = 100 * MB
EVALS_BYTES = 20 * MB
INPUT_FILE_BYTES = 30 * MB
SUITE_INPUT_BYTES = 500 * MB

FILES = 5_000
"""The most files in a skill, or in a folder of input files, subfolders included."""
NESTING = 50
"""The most levels of folders, or of JSON or YAML."""
VALUES = 500_000
"""The most values in a document, once its YAML aliases are expanded."""
CASES = 5_000
ASSERTIONS = 200
"""The most assertions in one case."""
IMAGE_BYTES = 3_750_000
"""An image of this size takes 5 MB in base64."""
TURNS = 50
"""The most scripted messages in one case."""
REFERENCE_CHARACTERS = 150_000
"""The most text that the grader is shown beside one answer."""
