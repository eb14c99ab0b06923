"""The checks, one a module, and the validator that runs them."""
