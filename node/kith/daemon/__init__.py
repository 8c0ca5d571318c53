"""What runs unasked while `kith serve` does: jobs, watching folders, and syncing."""
