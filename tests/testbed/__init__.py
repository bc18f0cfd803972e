"""Real servers, act and Docker images that the tests run against, all on this machine."""
