"""How results appear in a notebook: summaries as text and HTML, and matplotlib maps."""
