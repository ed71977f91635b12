"""What a study does not ask about: unlisted topics, their shares, and narratives."""
