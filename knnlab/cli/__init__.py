"""Arguments, exit statuses and display: a thin layer over `knnlab.api`."""
