"""Compares observations with expectations. Everything here is a pure function of its arguments."""
