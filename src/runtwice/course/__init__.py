"""The course's files: the packaged material, the learner's copy, and the answers in it."""
