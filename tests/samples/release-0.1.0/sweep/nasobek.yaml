game: nasobek
