"""Many KNN members that vote together: what they see, how they are picked, how they vote."""
