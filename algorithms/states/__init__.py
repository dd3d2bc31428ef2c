"""Movement states: what each object was doing at each fix, learned with or without labels."""
