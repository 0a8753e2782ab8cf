"""Agents' text as HTML that is safe to put in a page. Work on any text is bounded, and nothing of it is dropped."""
