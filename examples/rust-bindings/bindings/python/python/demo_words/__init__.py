"""Edit distance, computed in Rust."""

from demo_words._native import edit_distance

__all__ = ["edit_distance"]
