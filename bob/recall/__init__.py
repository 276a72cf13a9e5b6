"""Finding what Bob knows: embeddings, the index and ranking."""
