"""The model specification, the types of term, and the compiled AdditiveModel."""
