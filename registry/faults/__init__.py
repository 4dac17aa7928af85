"""Faults as vectors: prototypes, the index, similarity and teaching."""
