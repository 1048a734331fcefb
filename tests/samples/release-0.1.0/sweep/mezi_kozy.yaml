game: mezi_kozy
