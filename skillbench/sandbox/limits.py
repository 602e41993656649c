"""The limits on what a trial may use, which are the same in both arms."""

MB = 1_000_000

SECONDS = 120.0
"""How long one command may run, not counting its wait for other commands."""
OUTPUT_BYTES = 5 * MB
"""A command that prints more is stopped."""
PROCESSES = 256
MEMORY_BYTES = 2_000 * MB
TMP_BYTES = 250 * MB
COMMANDS_AT_ONCE = 8

FOLDER_BYTES = 250 * MB
FOLDER_ENTRIES = 20_000
FOLDER_DEPTH = 50

SHOWN_CHARACTERS = 20_000
"""How much of a command's output, or of a file, the model sees at once. Every later turn pays for it."""
SHOWN_ENTRIES = 200
"""How many entries a listing of a folder shows."""
READ_BYTES = 30 * MB
"""The size of the largest file that is read."""
