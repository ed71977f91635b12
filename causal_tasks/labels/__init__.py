"""What each review says of each aspect: mentions, tone and the packs of aspects."""
