"""The simulated daemon's reply to each request, by subject. Importing a subject registers its handlers."""

from paseo_ops.demo.requests import agents, listings, workspaces

__all__ = ["agents", "listings", "workspaces"]
