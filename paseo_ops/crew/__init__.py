"""Rules about agents alone: their states, their trees, and what an archive would do."""
