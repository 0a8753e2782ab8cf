"""Pure functions of one Fleet: everything that joins agents, memory and todos."""
