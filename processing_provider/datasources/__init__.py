"""The files and database tables in which layers are stored."""
