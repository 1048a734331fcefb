game: veska
