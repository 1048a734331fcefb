game: deset_tisic
