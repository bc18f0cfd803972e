"""Windows Python under Wine."""
