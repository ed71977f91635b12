"""The `words` model: linear learners over words, which need no download."""
