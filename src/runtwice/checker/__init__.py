"""The checker: finds the shortest story that breaks a promise. It knows no exercise by name."""
