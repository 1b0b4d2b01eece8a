"""Labelled tickets in, a published model out."""
