"""Sequential pattern mining with PrefixSpan, and its application to sequences of places."""
