"""Builds sdists and wheels through `build`, so that one commit gives the same bytes."""
