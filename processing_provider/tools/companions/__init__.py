"""The tools of the group 'Who meets whom?': encounters and co-occurrence."""
