"""Streamlit building blocks for the pages."""
