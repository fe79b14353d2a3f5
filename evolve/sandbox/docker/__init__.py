"""The Docker sandbox: a fork server in each container, and an agent beside it that times and relays for the judge."""
