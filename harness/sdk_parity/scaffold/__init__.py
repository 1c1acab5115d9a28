"""A first `parity/` folder for a user's own SDKs."""
