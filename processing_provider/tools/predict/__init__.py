"""The tools of the group 'What happens next?': early warnings and other predictions."""
