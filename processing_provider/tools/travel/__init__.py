"""The tools of the group 'Where do they travel?': trips, density, routes, gates and flows."""
