game: dvojice_a_trojice
