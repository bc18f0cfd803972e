"""One verdict on a set of wheels and sdists."""
