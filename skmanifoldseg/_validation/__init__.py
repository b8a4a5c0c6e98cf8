"""Checks of users' input, with errors that name the sample and the cause."""
