"""One module for each kind of model, whose name is its `kind` in the parameters."""
