"""The HTML reports of the tools. Each is one file that opens without a network connection.

`page`, `columns`, `charts`, `thumbnail_maps` and `evaluations` provide the shared components. Each
other module builds the reports of one or two tools.

A report may describe ships, aircraft, vehicles, animals or people, so its text calls them objects and
assumes no human activity.
"""
