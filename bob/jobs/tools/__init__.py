"""What the model may call. `unit` says what a tool is, and `bob.wiring.doing` lists them."""
