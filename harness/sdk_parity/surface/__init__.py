"""Compares the public methods of the SDKs, and finds those that no case reaches."""
