"""What a trial may use. The same in both arms."""

MB = 1_000_000

SECONDS = 120.0
"""For one command, not counting its wait for a turn."""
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
"""Of a command's output, or in a page of a file. Every later turn pays for them again."""
SHOWN_ENTRIES = 200
READ_BYTES = 30 * MB
