"""The formats of stored results: output layers that a tool reads back, to use or update them."""
