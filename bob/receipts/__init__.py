"""What a job used and did, for the people who saw its reply."""
