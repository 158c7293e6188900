"""Users' own scikit-learn models and optimisers, as engines."""
