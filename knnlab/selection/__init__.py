"""Choosing features on the training rows, by a search or a filter, for classic KNN to run on."""
