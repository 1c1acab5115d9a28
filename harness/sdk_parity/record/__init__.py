"""Writes the expectations that all SDKs agree on."""
