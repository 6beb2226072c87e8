"""Records to events: the rules, the block scanner, and the correlator that folds lines into failures."""
