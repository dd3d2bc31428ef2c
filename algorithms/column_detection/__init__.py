"""Detection of the columns that hold a table's object ids, times, positions and reported values."""
