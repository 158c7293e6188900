"""The leak check. It measures in order to ask, and never selects features."""
