"""The wheel engine: reading, editing and writing distributions without unpacking them."""
