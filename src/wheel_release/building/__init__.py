"""Builds sdists and wheels reproducibly, and tries them in fresh environments."""
