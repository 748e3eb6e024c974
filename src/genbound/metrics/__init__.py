"""What a certificate can bound."""
