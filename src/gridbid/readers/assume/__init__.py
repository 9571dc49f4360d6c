"""Scenario folders of ASSUME. Whatever would change the result, and is not modelled, is refused by name."""
