"""One module for each command. These are the functions that `skillbench` exports."""
