"""Files -> arrays; splits; preparation fitted on training rows."""
