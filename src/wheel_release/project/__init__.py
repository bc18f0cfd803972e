"""The user's checkout: its package, versions and tags, and the workflow that `init` writes."""
