"""The layer between scripts and the core: settings as keywords, and data frames as arguments."""
