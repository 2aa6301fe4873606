"""The notebook experience: magics, the verdict panel, and the lessons' widgets and pictures."""
