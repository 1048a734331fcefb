game: machacek
