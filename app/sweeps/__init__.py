"""Sweeps: a case run again with other values of any of its keys."""
