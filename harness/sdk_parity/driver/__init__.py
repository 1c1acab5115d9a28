"""Runs cases in the SDKs' own processes, and serves their requests."""
