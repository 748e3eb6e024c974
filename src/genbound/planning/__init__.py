"""How many rows it takes to show a target. This package loads neither scikit-learn nor pandas."""
