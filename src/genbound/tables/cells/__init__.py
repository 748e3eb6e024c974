"""The columns of a file as features and labels."""
