"""The tools of the group 'What do they usually do?': states, routines, sequences and clusters."""
