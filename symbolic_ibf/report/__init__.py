"""Turns results into documents. The prose is in templates/; this package lays it out."""
