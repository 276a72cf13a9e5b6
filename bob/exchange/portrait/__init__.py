"""What a person lets Bob learn from their own computer."""
