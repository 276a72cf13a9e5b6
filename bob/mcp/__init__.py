"""Bob's memory for other assistants and commands, behind personal tokens."""
