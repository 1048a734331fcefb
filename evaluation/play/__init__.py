"""Games with people in them, for the terminal and the browser alike: the sitting, replays, the coach, the inspector."""
