"""The studio: a server on loopback, and one static page."""
