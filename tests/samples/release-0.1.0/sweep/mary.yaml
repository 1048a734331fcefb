game: mary
