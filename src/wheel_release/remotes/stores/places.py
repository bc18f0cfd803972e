"""Moved to `remotes.places`."""

from wheel_release.remotes.places import STORE_LIBRARIES, is_folder, open_store

__all__ = ["STORE_LIBRARIES", "is_folder", "open_store"]
