"""Makes test input, and runs the command as a user does."""
