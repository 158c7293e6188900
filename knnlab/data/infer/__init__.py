"""What a table means: its label, its ids and the kind of each column."""
