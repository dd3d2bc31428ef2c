"""The tools of the group 'What is unusual?': the watch list, and abnormal trips."""
