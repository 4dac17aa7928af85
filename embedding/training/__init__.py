"""The two papers' ways to train an encoder."""
