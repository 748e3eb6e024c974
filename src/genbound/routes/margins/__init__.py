"""Routes that bound the error of a classifier by its margins."""
