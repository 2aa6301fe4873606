"""Hand an assignment out, and grade what comes back."""
