"""Feature search: the fitness, budget and record that every optimiser is handed."""
