"""Reading exported files of any common layout into one table of fixes, for the tool Import tracks."""
