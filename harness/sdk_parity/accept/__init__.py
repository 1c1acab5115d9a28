"""Makes the jobs green on the drift of today, so that only new drift is red."""
