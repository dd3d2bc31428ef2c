"""The tools of the group 'Import and check the data': import, cleaning and resampling."""
