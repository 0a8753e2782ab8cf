"""The dialogs. Each names its target, and is given that target as the person saw it."""
