"""One adapter for each framework: all that genbound asks of a model without reading its insides."""
