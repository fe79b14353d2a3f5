"""A run's settings: what they are, how they are read and checked, and the classes that they can name."""
