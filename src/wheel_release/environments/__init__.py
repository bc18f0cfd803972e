"""The Pythons that build and test a release, and fresh environments made from them."""
