"""Facts joined from one Fleet, for workers, actions and pages alike. No rows or buttons."""
