"""The manual, and the script that generates its reference pages."""
