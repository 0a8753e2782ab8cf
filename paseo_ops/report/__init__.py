"""What a period delivered and cost. Only this package imports pandas, and only what makes a report imports that."""
