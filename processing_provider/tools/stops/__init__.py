"""The tools of the group 'Where do objects stop?': stays, visits, port calls and home ranges."""
