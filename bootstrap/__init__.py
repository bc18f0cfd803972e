"""How the actions get their Python and libraries. It runs before any library is installed."""
