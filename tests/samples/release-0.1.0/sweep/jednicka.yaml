game: jednicka
