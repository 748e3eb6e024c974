"""Saving, loading and verifying runs: a certificate, its model and its report."""
