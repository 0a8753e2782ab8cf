"""Running a project's check command, and what came of it."""
