"""Gets each of Bob's messages to Slack whole and exactly once."""
