"""Looks for inputs and replies on which the SDKs disagree with each other."""
