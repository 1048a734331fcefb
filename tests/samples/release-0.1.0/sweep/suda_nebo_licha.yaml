game: suda_nebo_licha
