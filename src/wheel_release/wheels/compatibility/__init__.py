"""What a wheel's tags promise, and whether its binaries keep that promise."""
