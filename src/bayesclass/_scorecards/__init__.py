"""Points cards: their construction, scoring, printing and SQL."""
