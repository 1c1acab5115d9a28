"""Reads `parity.toml` and the contract files into model values."""
