"""Parsers for stories, narrations, questions and options."""
