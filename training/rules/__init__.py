"""Model-written and model-labelled sentences, and the fitting of the judge of rules to them."""
