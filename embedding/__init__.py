"""Signal to vector: the spectral front end, the encoders, their training and their files."""
