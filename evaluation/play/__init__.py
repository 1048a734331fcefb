"""Games with people in them: replays and the coach."""
