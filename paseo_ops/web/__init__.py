"""What the server does around Streamlit: the gate, sign-in and the plain routes."""
