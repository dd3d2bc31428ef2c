"""Early warning: the probabilities of encounters and zone arrivals, from weighted future paths."""
