"""Stand-ins on loopback for the services that cannot run here, and a proxy that adds faults."""
