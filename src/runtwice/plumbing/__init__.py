"""SQL plumbing: templates, scripts and table diffs. It knows nothing of exercises."""
