"""One module for each kind of model. Each has `load(params, dtype) -> Backbone`."""
