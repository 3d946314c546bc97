"""What `karmada-py interpret` does: it runs one operation on files, or test cases that say what to expect."""
