"""Reads a project and writes a release workflow for it."""
